//! A bar of progress.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// It is drawn only on a terminal.
pub fn progress_bar(length: u64, doing: &'static str) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{msg:9}{wide_bar} {percent:>3}% {eta:>4}").expect("the template is valid");
    ProgressBar::new(length).with_style(style).with_message(doing).with_finish(ProgressFinish::AndClear)
}
