//! Writes a memory report in TT-NN's schema 3.5, an operation at a time.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, Params, params};

use super::{
    BufferRecord, Call, Change, DeviceRecord, FILE_NAME, Frame, Memory, OperationId,
    PERFORMANCE_KEY, SCHEMA, TensorRecord, WRITER, WRITER_KEY, graph,
};
use crate::{Error, Result};

#[derive(Debug)]
pub struct Writer {
    connection: Connection,
    /// The database's name until it is whole.
    partial: PathBuf,
    /// Whether to list each L1 buffer's place on each core.
    detailed: bool,
    live: BTreeMap<(u64, Memory, u64), BufferRecord>,
    source_files: BTreeMap<String, Option<i64>>,
    last_operation: OperationId,
}

/// A database that was never finished cannot be read.
impl Drop for Writer {
    fn drop(&mut self) {
        fs::remove_file(&self.partial).ok();
    }
}

impl Writer {
    /// `performance_report` is the folder of the same run's ops CSV, as seen from `folder`.
    pub fn create(
        folder: &Path,
        detailed: bool,
        performance_report: Option<&Path>,
    ) -> Result<Self> {
        fs::create_dir_all(folder).map_err(Error::writing(folder))?;
        let partial = folder.join(format!("{FILE_NAME}.partial"));
        fs::write(&partial, []).map_err(Error::writing(&partial))?;
        let connection = Connection::open(&partial).map_err(failed(&partial))?;
        connection.set_prepared_statement_cache_capacity(32);
        let (live, source_files) = Default::default();
        let writer = Self { connection, partial, detailed, live, source_files, last_operation: 0 };
        writer
            .connection
            .execute_batch(include_str!("schema.sql"))
            .map_err(failed(&writer.partial))?;
        let metadata = [
            ("schema_version", Some(format!("{}.{}", SCHEMA.0, SCHEMA.1))),
            (WRITER_KEY, Some(WRITER.to_owned())),
            (PERFORMANCE_KEY, performance_report.map(|path| path.display().to_string())),
        ];
        for (key, value) in metadata.into_iter().filter(|(_, value)| value.is_some()) {
            writer.run("INSERT INTO report_metadata VALUES (?, ?)", params![key, value])?;
        }
        Ok(writer)
    }

    pub fn add_device(&mut self, device: &DeviceRecord) -> Result<()> {
        let DeviceRecord { id, grid: [x, y], l1_size, l1 } = device;
        let (cores, bank) = (x * y, l1.end - l1.start);
        self.run(
            "INSERT OR REPLACE INTO devices VALUES \
             (?1, ?3, ?2, ?3, ?2, ?4, ?5, ?6, 0, ?7, 1, ?5, 0, ?4 * ?5, 0, ?5 * ?6, ?5 * ?6, ?4 - ?7, 0)",
            params![id, x, y, l1_size, cores, bank, l1.start],
        )
    }

    /// Notes what happened outside any operation.
    pub fn between(&mut self, changes: &[Change]) {
        changes.iter().for_each(|change| _ = self.apply(change));
    }

    pub fn operation(&mut self, call: &Call, changes: &[Change]) -> Result<()> {
        self.last_operation += 1;
        let id = self.last_operation;
        self.run(
            "INSERT INTO operations VALUES (?, ?, ?, 0)",
            params![id, call.name, call.host_seconds],
        )?;
        for (name, value) in &call.arguments {
            self.run(
                "INSERT INTO operation_arguments VALUES (?, ?, ?, 0)",
                params![id, name, value],
            )?;
        }
        self.write_stack_and_error(id, call)?;
        self.write_operands(id, call)?;

        let mut graph = graph::Builder::new(call);
        for change in changes {
            let freed = self.apply(change);
            graph.add(change, freed.as_ref());
            let Change::Program(program) = change else { continue };
            for (chip, count) in &program.executions {
                self.run(
                    "INSERT INTO operation_executions VALUES (?4, ?1, ?2, ?3, ?4 >> 10, ?4, 0, 0)",
                    params![id, program.device, chip, count],
                )?;
            }
        }
        self.run("INSERT INTO captured_graph VALUES (?, ?, 0)", params![id, graph.finish()])?;
        self.write_buffers(id)
    }

    /// Gives the database its name, and returns the number of its operations.
    pub fn finish(self) -> Result<u64> {
        self.run("COMMIT", [])?;
        let whole = self.partial.with_file_name(FILE_NAME);
        fs::rename(&self.partial, &whole).map_err(Error::writing(&whole))?;
        Ok(self.last_operation)
    }

    fn run(&self, statement: &str, values: impl Params) -> Result<()> {
        let prepared = self.connection.prepare_cached(statement);
        prepared.and_then(|mut p| p.execute(values)).map(drop).map_err(failed(&self.partial))
    }

    /// Returns the buffer that the change frees.
    fn apply(&mut self, change: &Change) -> Option<BufferRecord> {
        match change {
            Change::Allocate(new) => {
                self.live.insert((new.device, new.memory, new.address), new.clone());
                None
            }
            &Change::Free { device, memory, address } => {
                self.live.remove(&(device, memory, address))
            }
            Change::Close { device } => {
                self.live.retain(|_, buffer| buffer.device != *device);
                None
            }
            Change::Program(_) => None,
        }
    }

    fn write_stack_and_error(&mut self, id: OperationId, call: &Call) -> Result<()> {
        let entry = |Frame { file, line, function, code }: &Frame| {
            format!("  File \"{file}\", line {line}, in {function}\n    {code}\n")
        };
        let trace = call.stack.iter().map(entry).collect::<Vec<_>>().join("\n");
        let file = call.stack.first().map(|frame| self.source_file(&frame.file)).transpose()?;
        self.run(
            "INSERT INTO stack_traces VALUES (?, ?, ?, 0)",
            params![id, trace, file.flatten()],
        )?;
        let Some((kind, message)) = &call.error else { return Ok(()) };
        self.run(
            "INSERT INTO errors VALUES (?, ?, ?, ?, ?, '', 0)",
            params![id, call.name, kind, message, trace],
        )
    }

    fn source_file(&mut self, path: &str) -> Result<Option<i64>> {
        if !self.source_files.contains_key(path) {
            let text = fs::read_to_string(path).ok();
            if text.is_some() {
                self.run(
                    "INSERT INTO source_files (path, contents) VALUES (?, ?)",
                    params![path, text],
                )?;
            }
            self.source_files
                .insert(path.to_owned(), text.map(|_| self.connection.last_insert_rowid()));
        }
        Ok(self.source_files[path])
    }

    fn write_operands(&self, id: OperationId, call: &Call) -> Result<()> {
        for (tensors, tables) in [
            (&call.inputs, ["input_tensors", "tensor_consumers"]),
            (&call.outputs, ["output_tensors", "tensor_producers"]),
        ] {
            for (index, tensor) in tensors.iter().enumerate() {
                let values = params![id, index, tensor.id];
                self.run(&format!("INSERT INTO {} VALUES (?1, ?2, ?3, 0)", tables[0]), values)?;
                self.run(&format!("INSERT INTO {} VALUES (?3, ?1, ?2, 0)", tables[1]), values)?;
                self.write_tensor(tensor)?;
            }
        }
        Ok(())
    }

    fn write_tensor(&self, tensor: &TensorRecord) -> Result<()> {
        let place = tensor.place.as_ref();
        let (device, address) = place.map(|place| (place.device, place.address)).unzip();
        self.run(
            "INSERT OR IGNORE INTO tensors VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, ?)",
            params![
                tensor.id,
                format!("Shape({:?})", tensor.shape),
                format!("DataType.{}", tensor.dtype),
                format!("Layout.{}", tensor.layout),
                place.map(|place| place.config.as_printed()),
                device,
                address,
                place.and_then(|place| place.config.memory).map(|memory| memory as u8),
                if place.is_some() { "DEVICE" } else { "HOST" },
            ],
        )?;
        if place.is_some() && self.connection.changes() > 0 {
            self.run(
                "INSERT INTO device_tensors VALUES (?, ?, ?, 0)",
                params![tensor.id, device, address],
            )?;
        }
        Ok(())
    }

    fn write_buffers(&self, id: OperationId) -> Result<()> {
        for buffer in self.live.values() {
            let BufferRecord { device, address, page_size, .. } = buffer;
            let (memory, layout) = (buffer.memory as u8, buffer.layout as u8);
            self.run(
                "INSERT INTO buffers VALUES (?, ?, ?, ?, ?, ?, 0)",
                params![id, device, address, buffer.bytes_per_bank, memory, layout],
            )?;
            for (bank, core, pages) in buffer.banks.iter().filter(|_| self.detailed) {
                self.run(
                    "INSERT INTO buffer_chunks VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?3, ?7 * ?8, ?7, ?8, ?9, 0)",
                    params![id, device, address, bank, core.x, core.y, page_size, pages, memory],
                )?;
            }
        }
        Ok(())
    }
}

fn failed(path: &Path) -> impl Fn(rusqlite::Error) -> Error {
    |cause| Error::writing(path)(std::io::Error::other(cause))
}
