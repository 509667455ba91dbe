use ttl_analysis::Run;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let run = Run::open(std::env::args().nth(1).unwrap_or("generated".into()))?;

    let ops = run.ops()?;
    let timed = ops.rows.iter().filter_map(|row| Some((row, row.kernel_ns?)));
    let (op, ns) = timed.max_by(|a, b| a.1.total_cmp(&b.1)).ok_or("no op has a device time")?;
    println!("slowest op: {}, {ns} ns, {}", op.op_code, ops.origin().describe());

    let launch = run.launches()?.of_row(op.id)?.launch;
    println!("its launch: {launch}");

    let lines = run.lines_of(launch)?;
    let hottest = lines.verdict.as_ref().and_then(|verdict| verdict.lines.first());
    let line = hottest.ok_or("the launch has no line profile")?;
    println!("its hottest line: {}: {}", line.line, line.source.as_deref().unwrap_or_default());
    Ok(())
}
