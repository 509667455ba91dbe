//! Writes on a second thread, since the system takes as long to store a trace as we to format it.

use std::io::{self, Write};
use std::sync::mpsc;

const BUFFERS: usize = 4;

pub(super) struct Background {
    full: mpsc::Sender<Vec<u8>>,
    empty: mpsc::Receiver<Vec<u8>>,
}

impl Write for Background {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut buffer = self.empty.recv().map_err(|_| io::ErrorKind::BrokenPipe)?;
        bytes.clone_into(&mut buffer);
        self.full.send(buffer).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// What `produce` writes, which should be in large pieces, goes to `out`.
pub(super) fn write(
    mut out: impl Write + Send,
    produce: impl FnOnce(Background) -> io::Result<()>,
) -> io::Result<()> {
    let ((full, to_write), (written, empty)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
    for _ in 0..BUFFERS {
        written.send(Vec::new()).ok();
    }
    std::thread::scope(|scope| {
        let writer = scope.spawn(move || {
            for buffer in to_write {
                out.write_all(&buffer)?;
                written.send(buffer).ok();
            }
            out.flush()
        });
        let produced = produce(Background { full, empty });
        // If writing failed, that is the cause of the producer's failure too.
        writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(produced)
    })
}
