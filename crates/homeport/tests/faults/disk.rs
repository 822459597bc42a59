#![cfg(target_os = "linux")]

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use homeport_testkit::home;
use serde_json::json;

use crate::faults::titles;

const PAGE: u64 = 4_096;

/// A small file system of the test's own.
struct SmallDisk(PathBuf);

impl SmallDisk {
    fn mount(folder: PathBuf) -> SmallDisk {
        fs::create_dir_all(&folder).unwrap();
        assert!(
            as_root("mount")
                .args(["-t", "tmpfs", "-o", "size=8m,mode=777", "tmpfs"])
                .arg(&folder)
                .status()
                .unwrap()
                .success()
        );
        SmallDisk(folder)
    }

    fn leave_free(&self, pages: u64) {
        let path = self.0.join("filler");
        assert!(fs::write(&path, vec![1; 9 << 20]).is_err());
        let filler = fs::File::options().write(true).open(&path).unwrap();
        filler.set_len(filler.metadata().unwrap().len().saturating_sub(pages * PAGE)).unwrap();
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        let _ = as_root("umount").arg("--lazy").arg(&self.0).status();
    }
}

fn as_root(program: &str) -> Command {
    if rustix::process::geteuid().is_root() {
        return Command::new(program);
    }
    let mut command = Command::new("sudo");
    command.args(["-n", program]);
    command
}

#[test]
#[ignore = "needs root or sudo, to mount a small disk"]
fn a_full_disk_refuses_writes_clearly_and_loses_nothing() {
    // First the state and the folders fill up together, then the folders alone.
    for mounted in ["", "reminders"] {
        let home = home!();
        let disk = SmallDisk::mount(home.path(mounted));
        let mut session = home.config("").session();
        session.ok("reminders_lists", json!({ "action": "create", "name": "Other" }));
        let mut kept = vec!["Start".to_owned()];
        let id =
            session.ok("reminders_create", json!({ "title": "Start", "list": "Other" }))["created"]["id"]
                .clone();
        let mut refusals = 0;
        for pages in 0..60 {
            disk.leave_free(pages);
            let title = format!("Free {pages:02}");
            let created = session.call(
                "reminders_create",
                json!({ "title": title, "notes": "n".repeat(9_000), "idempotencyKey": title }),
            );
            if created.is_error {
                assert!(created.error().contains("disk space"), "{}", created.text);
                refusals += 1;
            } else {
                kept.push(title);
            }
            disk.leave_free(pages);
            let lists = session.ok("reminders_lists", json!({}));
            session.call(
                "reminders_update",
                json!({ "id": id, "listId": lists["lists"][pages as usize % 2]["id"] }),
            );
            kept.sort();
            let mut found = session.ok("reminders_query", json!({ "excludeNotes": true }));
            if let Some(warnings) = found.as_object_mut().unwrap().remove("warnings") {
                assert!(mounted.is_empty() && warnings[1].is_null(), "{warnings}");
                assert!(warnings[0].as_str().unwrap().starts_with("The audit log cannot be written"));
            }
            assert_eq!(titles(&found), kept, "{pages} pages free");
        }
        assert!(refusals > 0 && kept.len() > 1, "{refusals} refusals");
        fs::remove_file(disk.0.join("filler")).unwrap();
        drop(session);
        assert_eq!(titles(&home.call("reminders_query", json!({ "excludeNotes": true })).ok()), kept);
        home.call("reminders_create", json!({ "title": "Again" })).ok();
    }
}
