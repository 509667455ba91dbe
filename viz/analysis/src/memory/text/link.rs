//! An operation's rows in the ops CSV, and their zones, as text.

use std::fmt::{self, Display, Formatter};

use super::{counted, section, short};
use crate::memory::link::{Coverage, LinkDetail, Method};
use crate::text::{self, Align, DIM, PLAIN, Table, UNKNOWN, at_least, paragraph, thousands};

const MOST_ZONES: usize = 8;

impl Display for Coverage {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Linked {}: {} of {} that ran a program, to {} of {} in {}",
            match self.method {
                Method::CallCount => "by call count",
                Method::Order => "by the order of names (inferred)",
            },
            thousands(self.linked_operations as u64),
            counted(self.device_operations, "operation"),
            thousands(self.linked_rows as u64),
            counted(self.device_rows, "device row"),
            self.ops_csv,
        )
    }
}

impl Display for LinkDetail {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.rows.is_empty() {
            section(f, "It has no row in the ops CSV")?;
        } else {
            section(f, "On the device")?;
            self.write_rows(f)?;
            self.write_zones(f)?;
        }
        paragraph(f, "  ", &self.coverage.to_string(), DIM)
    }
}

impl LinkDetail {
    fn write_rows(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let figures = ["CHIP", "CALL COUNT", "CORES", "KERNEL TIME"].map(|t| (t, Align::Right));
        let columns = [("ID", Align::Right), ("OP CODE", Align::Wrap)].into_iter().chain(figures);
        let mut table = Table::new(columns).indented(2);
        for row in &self.rows {
            let cells = [
                row.id.to_string(),
                short(&row.op_code).to_owned(),
                text::count(row.device.map(u64::from)),
                row.call_count.map_or(UNKNOWN.to_owned(), |count| count.to_string()),
                text::count(row.cores.map(u64::from)),
                row.kernel_ns.map_or(UNKNOWN.to_owned(), |ns| format!("{:.1} us", ns / 1e3)),
            ];
            table.row(PLAIN, cells);
        }
        writeln!(f, "{table}")
    }

    fn write_zones(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some(logs) = &self.logs else {
            return paragraph(f, "  ", "No device log or NoC trace lies beside the ops CSV.", DIM);
        };
        if self.zones.is_empty() {
            paragraph(f, "  ", &format!("{logs} has no zones of this call."), DIM)?;
        } else {
            let figures = ["COUNT", "CYCLES, ALL NODES", "LONGEST"].map(|t| (t, Align::Right));
            let columns = [("ZONE", Align::Wrap), ("RISC", Align::Left)].into_iter().chain(figures);
            let mut table = Table::new(columns).indented(2);
            let inside_firmware = self.zones.iter().filter(|zone| !zone.name.ends_with("-FW"));
            for zone in inside_firmware.take(MOST_ZONES) {
                let cells = [
                    zone.name.clone(),
                    zone.thread.name().to_owned(),
                    text::count(zone.count),
                    at_least(text::cycles(zone.total), zone.complete),
                    text::cycles(zone.max),
                ];
                table.row(PLAIN, cells);
            }
            writeln!(f, "{table}")?;
        }
        self.noc_traces.iter().try_for_each(|trace| paragraph(f, "  NoC trace: ", trace, PLAIN))
    }
}
