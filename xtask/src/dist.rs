//! `cargo xtask dist`: the release archive for this machine, in the target folder's `dist`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use homeport_invented::Result;
use serde_json::Value;

/// Prints the archive's path.
pub fn run() -> Result<()> {
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let ask_cargo = |arguments: &str| output_of(cargo().args(arguments.split(' ')).current_dir(&project));
    let built =
        ask_cargo("build --release --locked --package homeport --message-format json-render-diagnostics")?;
    let executable =
        |line| Some(PathBuf::from(serde_json::from_str::<Value>(line).ok()?["executable"].as_str()?));
    let binary = built.lines().rev().find_map(executable).ok_or("cargo built no executable")?;
    let host = ask_cargo("-vV")?
        .lines()
        .find_map(|line| line.strip_prefix("host: "))
        .ok_or("cargo names no host")?
        .to_owned();
    let metadata: Value = serde_json::from_str(&ask_cargo(&format!(
        "metadata --locked --format-version 1 --filter-platform {host}"
    ))?)?;
    let linked = ask_cargo("tree --locked --package homeport --edges normal,no-proc-macro --prefix none")?;

    let name = format!("homeport-{}-{host}", env!("CARGO_PKG_VERSION"));
    let staging = tempfile::tempdir()?;
    let folder = staging.path().join(&name);
    fs::create_dir(&folder)?;
    fs::copy(binary, folder.join("homeport"))?;
    for file in ["LICENSE", "README.md"] {
        fs::copy(project.join(file), folder.join(file))
            .map_err(|cause| format!("cannot copy {file}: {cause}"))?;
    }
    // The README links to the manual.
    output_of(Command::new("cp").arg("-R").arg(project.join("docs")).arg(&folder))?;
    fs::write(folder.join("THIRD-PARTY.txt"), notices(&metadata, &linked)?)?;

    let dist =
        Path::new(metadata["target_directory"].as_str().ok_or("cargo names no target folder")?).join("dist");
    fs::create_dir_all(&dist)?;
    let archive = dist.join(format!("{name}.tar.gz"));
    // Without the variable, a Mac's tar adds a hidden file for each file's attributes.
    output_of(
        Command::new("tar")
            .env("COPYFILE_DISABLE", "1")
            .arg("-czf")
            .arg(&archive)
            .arg(&name)
            .current_dir(&staging),
    )?;
    println!("{}", archive.display());
    Ok(())
}

/// Cargo, without the variables that describe this program to it. ring's build watches them, and would start over.
pub fn cargo() -> Command {
    let mut command = Command::new(env!("CARGO"));
    for (name, _) in std::env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|start| name.to_string_lossy().starts_with(start)) {
            command.env_remove(name);
        }
    }
    command
}

/// Each linked crate with its licence and where its source is, then each distinct licence text once.
fn notices(metadata: &Value, tree: &str) -> Result<String> {
    let linked: BTreeSet<&str> = tree.lines().filter_map(|line| line.split(" (").next()).collect();
    let mut list = String::from("Homeport contains these crates, unmodified.\n\n");
    let mut users_by_text = BTreeMap::<String, Vec<String>>::new();
    for package in metadata["packages"].as_array().into_iter().flatten() {
        let field = |key| package[key].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        if package["source"].is_null() || !linked.contains(name.as_str()) {
            continue;
        }
        list += &format!("{name}  {}  {}\n", field("license"), field("repository"));
        for entry in fs::read_dir(Path::new(field("manifest_path")).with_file_name(""))? {
            let path = entry?.path();
            let file = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
            if path.is_file()
                && ["LICEN", "COPYING", "COPYRIGHT", "NOTICE"].iter().any(|start| file.starts_with(start))
            {
                let text = String::from_utf8_lossy(&fs::read(&path)?).trim().to_owned();
                users_by_text.entry(text).or_default().push(name.clone());
            }
        }
    }
    let texts =
        users_by_text.iter().map(|(text, users)| format!("\n===== {} =====\n\n{text}\n", users.join(", ")));
    Ok(list + &texts.collect::<String>())
}

fn output_of(command: &mut Command) -> Result<String> {
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .map_err(|cause| format!("cannot run {command:?}: {cause}"))?;
    if !output.status.success() {
        return Err(format!("{command:?} failed").into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
