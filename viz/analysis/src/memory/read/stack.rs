//! Python stack traces, as TT-NN stores them: the innermost frame first.

use crate::memory::Frame;

pub fn frames(trace: &str) -> impl Iterator<Item = Frame> {
    trace.split("File \"").skip(1).filter_map(|entry| {
        let mut lines = entry.lines();
        let (file, rest) = lines.next()?.rsplit_once("\", line ")?;
        let (line, function) = rest.split_once(", in ").unwrap_or((rest, ""));
        Some(Frame {
            file: file.to_owned(),
            line: line.trim().parse().ok()?,
            function: function.to_owned(),
            code: lines.next().unwrap_or_default().trim().to_owned(),
        })
    })
}

fn is_library(frame: &Frame) -> bool {
    ["/site-packages/", "/ttnn/ttnn/", "ttnn/decorators.py"].iter().any(|p| frame.file.contains(p))
}

/// The frames that are the program's own, or all if none is.
pub fn own_frames(stack: &[Frame]) -> impl Iterator<Item = &Frame> {
    let has_own = !stack.iter().all(is_library);
    stack.iter().filter(move |frame| !has_own || !is_library(frame))
}

/// The innermost frame that is the program's own.
pub fn call_site(trace: &str) -> Option<Frame> {
    frames(trace).find(|frame| !is_library(frame)).or_else(|| frames(trace).next())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_call_site_is_the_innermost_frame_outside_libraries() {
        let trace = "  File \"/v/site-packages/ttnn/x.py\", line 3, in go\n    f()\n\n  \
                     File \"a/model.py\", line 12, in block\n    y = ttnn.exp(x)\n\n  \
                     File \"main.py\", line 1, in <module>\n";
        let site = call_site(trace).unwrap();
        assert_eq!((site.to_string(), &*site.code), ("model.py:12".to_owned(), "y = ttnn.exp(x)"));
        assert_eq!(frames(trace).count(), 3);
        assert_eq!(call_site("no frames"), None);
    }
}
