//! An invented library in the real file formats, for the demo, tests and benchmarks.
