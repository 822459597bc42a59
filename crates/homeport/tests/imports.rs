//! The program's top-level modules import one another in one direction only.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

#[test]
fn no_top_level_module_is_in_an_import_cycle() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut imports = BTreeMap::<String, BTreeSet<String>>::new();
    for file in rust_files(&root) {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let module = path.iter().next().unwrap().to_str().unwrap();
        let imported = imported_from_root(&fs::read_to_string(&file).unwrap(), path.iter().count());
        let counts = |name: &String| name != module;
        imports.entry(module.to_owned()).or_default().extend(imported.into_iter().filter(counts));
    }
    assert!(imports["cli"].contains("commands") && imports["install"].contains("platform"), "{imports:?}");
    for module in imports.keys() {
        assert_no_cycle(&imports, &[module]);
    }
}

fn assert_no_cycle(imports: &BTreeMap<String, BTreeSet<String>>, chain: &[&str]) {
    for next in imports.get(chain[chain.len() - 1]).into_iter().flatten() {
        assert!(!chain.contains(&next.as_str()), "an import cycle: {} → {next}", chain.join(" → "));
        assert_no_cycle(imports, &[chain, &[next]].concat());
    }
}

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) => path.extension().filter(|end| *end == "rs").map(|_| path.to_owned()).into_iter().collect(),
    }
}

/// The names that follow `crate::`, or enough `super::` to reach the root from a file at this depth.
fn imported_from_root(source: &str, depth: usize) -> Vec<String> {
    let code = Regex::new(r"(?m)^\s*//.*").unwrap().replace_all(source, "");
    let to_root = Regex::new(&format!(r"\b(crate::|(super::){{{depth},}})")).unwrap();
    let token = Regex::new(r"\w+|[{},*]").unwrap();
    let mut names = Vec::new();
    for start in to_root.find_iter(&code) {
        // In `{a, b::{c, d}}` the names are `a` and `b`.
        let (mut nesting, mut starts_item) = (0, true);
        for token in token.find_iter(&code[start.end()..]).map(|token| token.as_str()) {
            match token {
                "{" => nesting += 1,
                "}" => nesting -= 1,
                name if starts_item => names.push(name.to_owned()),
                _ => {}
            }
            starts_item = nesting == 1 && matches!(token, "{" | ",");
            if nesting == 0 {
                break;
            }
        }
    }
    names
}
