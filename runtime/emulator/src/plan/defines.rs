//! The macros with which a kernel is built for one RISC.

use ttl_chip::{Arch, Risc};

use super::Source;
use crate::{DataFormat, Kernel, KernelConfig, Profiler};

/// What a launch switches on in every kernel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Switches {
    pub profiler: Profiler,
    pub print: bool,
}

/// `formats` has an entry for each circular-buffer index.
pub(super) fn defines(
    (kernel, source): (&Kernel, &Source),
    (risc, noc): (Risc, u8),
    arch: Arch,
    formats: &[Option<DataFormat>],
    Switches { profiler, print }: Switches,
) -> Vec<String> {
    fn list<T>(items: &[T], entry: impl Fn(&T) -> String) -> String {
        items.iter().map(|item| entry(item) + ",").collect()
    }
    let named = |(name, value): &(String, u32)| format!("{{{name:?},{value}u}}");
    let format = |format: &Option<DataFormat>| format.map_or(0xFF, |known| known as u8).to_string();
    let mut defines = vec![
        "KERNEL_BUILD=1".into(),
        format!("ARCH_{}=1", format!("{arch:?}").to_uppercase()),
        format!("PROCESSOR_INDEX={}", risc as u8),
        format!(
            "KERNEL_COMPILE_TIME_ARGS={}",
            list(&kernel.compile_time_args, |n| format!("{n}u"))
        ),
        format!("KERNEL_NAMED_COMPILE_TIME_ARGS={}", list(&kernel.named_compile_time_args, named)),
        format!("KERNEL_BUFFER_FORMATS={}", list(formats, format)),
    ];
    if let KernelConfig::Compute(config) = &kernel.config {
        let trisc = risc as usize - Risc::Trisc0 as usize;
        let part = ["UNPACK", "MATH", "PACK"][trisc];
        defines.extend([
            format!("COMPILE_FOR_TRISC={trisc}"),
            format!("TRISC_{part}=1"),
            format!("UCK_CHLKC_{part}=1"),
            format!("DST_ACCUM_MODE={}", config.fp32_dest_acc_en),
            format!("APPROX={}", config.math_approx_mode),
        ]);
    } else {
        defines.extend([format!("COMPILE_FOR_{}=1", risc.name()), format!("NOC_INDEX={noc}")]);
    }
    let switches = [
        ("PROFILE_KERNEL", profiler.zones || profiler.noc_events),
        ("FREE_ZONES", source.has_free_zones()),
        ("PROFILE_NOC_EVENTS", profiler.noc_events),
        ("DEBUG_PRINT_ENABLED", print),
    ];
    defines.extend(switches.iter().filter(|(_, on)| *on).map(|(name, _)| format!("{name}=1")));
    defines.extend(kernel.defines.iter().map(|(name, value)| format!("{name}={value}")));
    defines
}
