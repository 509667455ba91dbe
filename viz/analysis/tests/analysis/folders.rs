//! Small runs, written out as tt-metal would.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::json;

/// One kernel on BRISC of node (1,1).
#[derive(Clone, Copy)]
pub struct Kernel {
    pub chip: u32,
    pub id: u64,
    pub start: u64,
    pub cycles: u64,
}

pub fn kernel(id: u64, start: u64, cycles: u64) -> Kernel {
    Kernel { chip: 0, id, start, cycles }
}

pub fn write(path: PathBuf, text: impl AsRef<[u8]>) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    path
}

pub fn make_older(path: &Path, seconds: u64) {
    let then = SystemTime::now() - Duration::from_secs(seconds);
    File::open(path).unwrap().set_modified(then).unwrap();
}

pub fn device_log(folder: &Path, kernels: &[Kernel]) -> PathBuf {
    let mut text = "ARCH: wormhole_b0, CHIP_FREQ[MHz]: 1000\nPCIe slot, core_x, core_y, RISC \
        processor type, timer_id, time[cycles since reset], data, run host ID, zone name, type, \
        source line, source file\n"
        .to_owned();
    for &Kernel { chip, id, start, cycles } in kernels {
        for (zone, edge, time) in [
            ("FW", "START", start - 1),
            ("KERNEL", "START", start),
            ("KERNEL", "END", start + cycles),
            ("FW", "END", start + cycles + 1),
        ] {
            text += &format!("{chip},1,1,BRISC,1,{time},0,{id},BRISC-{zone},ZONE_{edge},1,a.cc\n");
        }
    }
    write(folder.join("profile_log_device.csv"), text)
}

pub fn trace(folder: &Path, Kernel { chip, id, start, cycles }: Kernel) -> PathBuf {
    let records = [
        json!({"zone": "BRISC-KERNEL", "zone_phase": "ZONE_START", "timestamp": start}),
        json!({"type": "READ", "noc": "NOC_0", "num_bytes": 64, "dx": 0, "dy": 11, "timestamp": start + 1}),
        json!({"zone": "BRISC-KERNEL", "zone_phase": "ZONE_END", "timestamp": start + cycles}),
    ];
    let records = records.map(|mut record| {
        let origin =
            json!({"proc": "BRISC", "sx": 1, "sy": 1, "src_device_id": chip, "run_host_id": id});
        record.as_object_mut().unwrap().extend(origin.as_object().unwrap().clone());
        record
    });
    write(folder.join(format!("noc_trace_dev{chip}_ID{id}.json")), json!(records).to_string())
}

/// A row for each kernel, under the name that goes with it.
pub fn ops_csv(folder: &Path, rows: &[(&str, Kernel)]) -> PathBuf {
    let mut text =
        "OP CODE,OP TYPE,GLOBAL CALL COUNT,DEVICE ID,DEVICE KERNEL DURATION [ns]\n".to_owned();
    for (name, Kernel { chip, id, cycles, .. }) in rows {
        text += &format!("{name},tt_dnn_device,{id},{chip},{cycles}\n");
    }
    write(folder.join("ops_perf_results.csv"), text)
}
