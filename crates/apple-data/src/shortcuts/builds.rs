//! The folder of builds, manifests and downloads. Callers give names, never paths, and no name leads out of it.

use std::path::{Path, PathBuf};

use homeport_core::shortcuts::{Build, Order, Published};
use homeport_core::{Error, Result};
use homeport_system::{files, sha256_hex};
use jiff::Timestamp;
use serde_json::{Map, Value, json};

/// Leaves room for an extension within the 255 bytes that a file name may have.
const MAX_NAME_BYTES: usize = 240;

pub struct Builds {
    folder: PathBuf,
}

impl Builds {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn check_room(&self, order: &Order<'_>) -> Result<()> {
        match self.paths(order.name)?.iter().find(|path| path.exists()) {
            Some(taken) if !order.overwrite => Err(Error::conflict(format!(
                "{} already exists. Pass overwrite: true to replace that build, or choose another name.",
                taken.display()
            ))),
            _ => Ok(()),
        }
    }

    pub fn keep(&self, order: &Order<'_>, unsigned: &[u8], signed: Option<&[u8]>) -> Result<Build> {
        let [unsigned_path, signed_path, manifest_path] = self.paths(order.name)?;
        files::create_private_folder(&self.folder)?;
        files::replace(&unsigned_path, unsigned)?;
        match signed {
            Some(signed) => files::replace(&signed_path, signed)?,
            // An earlier build's signed file would pass for this one's.
            None if signed_path.exists() => {
                std::fs::remove_file(&signed_path)
                    .map_err(|cause| files::failure("remove", &signed_path, &cause))?;
            }
            None => {}
        }
        let product = signed.unwrap_or(unsigned);
        let build = Build {
            stem: stem(order.name),
            bytes: product.len(),
            sha256: sha256_hex(product),
            signed_path: signed.map(|_| signed_path),
            unsigned_path,
            manifest_path,
        };
        let manifest = json!({
            "name": order.name,
            "stem": build.stem,
            "mode": order.mode,
            "actionCount": order.workflow.actions.len(),
            "sha256": build.sha256,
            "bytes": build.bytes,
            "builtAt": now(),
            "signedPath": build.signed_path.as_deref().map(Path::to_string_lossy),
            "iCloudLink": null,
        });
        write_manifest(&build.manifest_path, &manifest)?;
        Ok(build)
    }

    pub fn keep_download(&self, id: &str, extension: &str, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.path(&format!("fetched-{id}"), extension)?;
        files::create_private_folder(&self.folder)?;
        files::replace(&path, bytes)?;
        Ok(path)
    }

    pub fn attach(&self, typed_stem: &str, published: &Published) -> Result<PathBuf> {
        let path = self.path(&stem(typed_stem), "json")?;
        let mut manifest: Value = files::read_json::<Map<String, Value>>(&path)?
            .ok_or_else(|| {
                Error::not_found("No build has that stem. Pass the `stem` that shortcuts_build returned.")
            })?
            .into();
        let (built, linked) =
            (manifest["name"].as_str().unwrap_or_default(), published.name.as_deref().unwrap_or_default());
        if built.trim().to_lowercase() != linked.trim().to_lowercase() {
            return Err(Error::conflict(format!(
                "The link is to {linked:?}, but that build is {built:?}. Share the right shortcut and pass its link."
            )));
        }
        manifest["iCloudLink"] = published.url.as_str().into();
        manifest["linkedAt"] = now().into();
        write_manifest(&path, &manifest)?;
        Ok(path)
    }

    /// The unsigned file, the signed file and the manifest.
    fn paths(&self, name: &str) -> Result<[PathBuf; 3]> {
        let file = file_name(name);
        Ok([self.path(&file, "wflow")?, self.path(&file, "shortcut")?, self.path(&stem(name), "json")?])
    }

    fn path(&self, name: &str, extension: &str) -> Result<PathBuf> {
        let path = self.folder.join(format!("{name}.{extension}"));
        if path.is_symlink() {
            let path = path.display();
            return Err(Error::denied(format!(
                "{path} is a symbolic link, which is never followed. Remove it."
            )));
        }
        Ok(path)
    }
}

/// Shortcuts names an import after its file, so this stays as close to the name as is safe.
pub fn file_name(name: &str) -> String {
    let is_break = |c: char| c.is_control() || matches!(c, '/' | '\\' | ':' | '\u{2028}' | '\u{2029}');
    let file = joined(name.split(is_break).map(str::trim), 120);
    let file = file.trim_matches(['.', '-', ' ']);
    if file.is_empty() { "Shortcut" } else { file }.to_owned()
}

fn stem(name: &str) -> String {
    let stem = joined(name.to_lowercase().split(|c: char| !c.is_alphanumeric()), 64);
    let stem = stem.trim_end_matches('-');
    if stem.is_empty() { "shortcut" } else { stem }.to_owned()
}

fn joined<'a>(pieces: impl Iterator<Item = &'a str>, max_chars: usize) -> String {
    let whole = pieces.filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join("-");
    let kept = homeport_core::text::first_chars(&whole, max_chars);
    kept[..kept.floor_char_boundary(MAX_NAME_BYTES)].to_owned()
}

fn write_manifest(path: &Path, manifest: &Value) -> Result<()> {
    files::replace(path, format!("{manifest:#}\n").as_bytes())
}

fn now() -> String {
    format!("{:.0}", Timestamp::now())
}
