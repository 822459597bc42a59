//! Notes as a folder of Markdown files.
