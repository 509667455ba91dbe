//! How an operation was called: its arguments, its stack, and the source that the report holds.

use serde::Serialize;
use ts_rs::TS;

use super::read::database::Rows;
use super::read::on_demand::Table;
use super::read::stack;
use super::{Frame, MemoryReport, OperationId};
use crate::Result;

#[derive(Debug, Default, Serialize)]
pub struct Invocation {
    pub arguments: Vec<Argument>,
    /// The innermost frame comes first.
    pub stack: Vec<Frame>,
    /// [`MemoryReport::source_file`] takes this id.
    pub source_file_id: Option<u64>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Argument {
    pub name: String,
    pub value: String,
}

#[derive(Debug, Serialize)]
pub struct SourceFile {
    pub path: String,
    pub text: String,
}

impl MemoryReport {
    pub fn invocation(&self, id: OperationId) -> Result<Invocation> {
        let mut call = Invocation::default();
        self.on_demand.rows(Table::OperationArguments, &["name", "value"], id, |row| {
            call.arguments.push(Argument { name: row.string(0), value: row.string(1) });
        })?;
        self.on_demand.rows(Table::StackTraces, &["stack_trace", "source_file_id"], id, |row| {
            call.stack = stack::frames(&row.string(0)).collect();
            call.source_file_id = row.number(1);
        })?;
        Ok(call)
    }

    /// For each frame, the id of the report's copy of its file. A copy under another path counts
    /// if it is the one `named` for the stack, and just one of the stack's files has its name.
    pub(crate) fn source_file_ids(
        &self,
        stack: &[Frame],
        named: Option<u64>,
    ) -> Result<Vec<Option<u64>>> {
        let mut ids = vec![None; stack.len()];
        self.on_demand.database().scan("source_files", &["id", "path"], Rows::All, |row| {
            let (id, path) = (row.number(0), row.string(1));
            let files = || stack.iter().map(|frame| &*frame.file);
            let mut alike = files().filter(|file| file_name(file) == file_name(&path));
            let only = alike.next().filter(|&first| alike.all(|other| other == first));
            for (file, found) in files().zip(&mut ids) {
                if file == path || (found.is_none() && id == named && only == Some(file)) {
                    *found = id;
                }
            }
        })?;
        Ok(ids)
    }

    /// A file that the report holds a copy of. Nothing is read from outside the report.
    pub fn source_file(&self, id: u64) -> Result<Option<SourceFile>> {
        let (mut file, columns) = (None, ["path", "contents"]);
        self.on_demand.database().scan("source_files", &columns, Rows::WithId(id), |row| {
            file = Some(SourceFile { path: row.string(0), text: row.string(1) });
        })?;
        Ok(file)
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
