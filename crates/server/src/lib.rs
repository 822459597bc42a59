//! The tool table, the gate and the transports.
