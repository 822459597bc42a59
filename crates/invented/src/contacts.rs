//! Invented data.

pub fn write(_: &crate::Plan) -> crate::Result<()> {
    Ok(())
}
