//! Copies the few facts that `phone` needs out of the `phonenumber` crate, which would otherwise parse thousands of
//! patterns in every process that meets a national number.

use std::collections::BTreeSet;
use std::path::Path;

use phonenumber::Metadata;
use phonenumber::metadata::DATABASE;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The others, such as 001, are no region's.
    let plans: BTreeSet<String> = DATABASE.iter().filter(|plan| plan.id().len() == 2).map(literal).collect();
    let table = format!("static PLANS: [Plan; {}] = [\n{}];", plans.len(), String::from_iter(plans));
    println!("cargo::rerun-if-changed=build.rs");
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("plans.rs"), table)?)
}

fn literal(plan: &Metadata) -> String {
    let prefix = |pattern: Option<&str>| {
        let anchored = pattern.map(|pattern| format!("^(?:{})", pattern.replace(char::is_whitespace, "")));
        anchored.map_or("None".into(), |pattern| format!("Some(Prefix({pattern:?}, OnceLock::new()))"))
    };
    let kinds = plan.descriptors();
    let kinds = [kinds.mobile(), kinds.fixed_line(), kinds.toll_free(), kinds.voip(), kinds.uan()];
    let lengths: BTreeSet<_> = kinds.into_iter().flatten().flat_map(|kind| kind.possible_length()).collect();
    format!(
        "Plan {{ region: {:?}, country_code: \"{}\", exit_code: {}, trunk_prefix: {:?}, trunk_pattern: {}, \
         trunk_rewrite: {:?}, lengths: &{:?} }},\n",
        plan.id(),
        plan.country_code(),
        prefix(plan.international_prefix().map(|pattern| pattern.as_str())),
        plan.national_prefix(),
        prefix(plan.national_prefix_for_parsing().map(|pattern| pattern.as_str())),
        plan.national_prefix_transform_rule(),
        Vec::from_iter(lengths),
    )
}
