//! `install`, `uninstall` and `grant`, in a temporary home with nothing on the PATH but stand-in programs.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use homeport_testkit::eventually;
use serde_json::{Value, json};
use tempfile::TempDir;

const AGENT: &str = "Library/LaunchAgents/dev.homeport.bridge.plist";
const PROGRAM: &str = "Applications/Homeport.app/Contents/MacOS/Homeport";
const STATE: &str = "Library/Application Support/homeport";
const UNIT: &str = ".config/systemd/user/homeport.service";

struct Machine {
    root: TempDir,
    /// What to plan for. Without one, `install` also looks at the service's port.
    system: Option<&'static str>,
}

impl Machine {
    fn new(system: &'static str) -> Machine {
        Machine { system: Some(system), ..Machine::native() }
    }

    fn native() -> Machine {
        let root = tempfile::Builder::new().prefix("zoë 100% ").tempdir().unwrap();
        let machine = Machine { root, system: None };
        for name in ["codesign", "openssl", "security", "systemctl"] {
            machine.program(name, "");
        }
        machine.program("id", "echo 501");
        machine.program("launchctl", "[ \"$1\" != print ]");
        machine.program("dscl", "printf '_spotlight 89\\nnobody -2\\nroot 0\\nana      501\\n'");
        machine.serves(json!({}));
        machine
    }

    /// A stand-in that logs its arguments and then runs `script`.
    fn program(&self, name: &str, script: &str) {
        let path = self.write(
            &format!("bin/{name}"),
            &format!("#!/bin/sh\necho \"{name} $*\" >> \"$HOME/calls\"\n{script}\n"),
        );
        fs::set_permissions(path, fs::Permissions::from_mode(0o700)).unwrap();
    }

    fn serves(&self, settings: Value) {
        let status = json!({"BackendState": "Running", "Self": {"DNSName": "mac.example.ts.net."}});
        let answers = format!(
            "case \"$1 $2\" in 'serve status') echo '{settings}';; 'status --json') echo '{status}';; esac"
        );
        self.program("tailscale", &answers);
    }

    fn proxies(&self, target: &str) {
        self.serves(json!({"Web": {"mac.example.ts.net:443": {"Handlers": {"/": {"Proxy": target}}}}}));
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.root.path().join(relative)
    }

    fn write(&self, relative: &str, contents: &str) -> PathBuf {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), contents).unwrap();
        self.path(relative)
    }

    fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// Whether it succeeded, and all that it printed.
    fn run_with(&self, arguments: &[&str], variables: &[(&str, &str)]) -> (bool, String) {
        self.write("calls", "");
        let mut command = Command::new(env!("CARGO_BIN_EXE_homeport"));
        command.env_clear().env("HOME", self.root.path()).env("PATH", self.path("bin"));
        // No server has port 0, so `bridge_ping` reaches no real language model.
        command.env("HOMEPORT_LLM_URL", "http://127.0.0.1:0");
        command.env("HOMEPORT_HOME", self.path(STATE)).envs(variables.iter().copied());
        command.args(arguments).args(self.system.iter().flat_map(|system| ["--system", system]));
        let output = command.output().unwrap();
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    #[track_caller]
    fn succeed(&self, arguments: &[&str]) -> String {
        let (succeeded, printed) = self.run_with(arguments, &[]);
        assert!(succeeded, "{printed}");
        printed
    }

    #[track_caller]
    fn fail(&self, arguments: &[&str]) -> String {
        let (succeeded, printed) = self.run_with(arguments, &[]);
        assert!(!succeeded, "{printed}");
        printed
    }

    #[track_caller]
    fn called_in_order(&self, starts: &[&str]) {
        let calls = self.read("calls");
        let mut lines = calls.lines();
        for start in starts {
            assert!(lines.any(|line| line.starts_with(start)), "no `{start}` in its place in:\n{calls}");
        }
    }

    fn agent(&self) -> Value {
        plist::from_file(self.path(AGENT)).unwrap()
    }
}

#[test]
fn a_first_install_on_a_mac_makes_an_identity_signs_and_starts() {
    let mac = Machine::new("macos");
    let printed = mac.succeed(&["install", "--tailscale"]);
    mac.called_in_order(&[
        "openssl req",
        "openssl pkcs12",
        "security import",
        "security add-trusted-cert -p codeSign",
        "codesign --force --timestamp=none --options runtime --entitlements",
        "codesign --verify",
        "launchctl bootout gui/501/dev.homeport.bridge",
        "launchctl bootstrap gui/501",
        "tailscale serve --bg --https=443 http://127.0.0.1:8765",
    ]);
    assert_eq!(mac.agent()["ProgramArguments"], json!([mac.path(PROGRAM)]));
    assert_eq!(mac.agent()["MaterializeDatalessFiles"], true);
    assert_eq!(mac.agent()["EnvironmentVariables"]["HOMEPORT_HTTP_PORT"], "8765");
    assert_ne!(fs::metadata(mac.path(PROGRAM)).unwrap().permissions().mode() & 0o100, 0);
    assert!(
        printed.contains("homeport grant") && printed.contains("https://mac.example.ts.net/mcp"),
        "{printed}"
    );
    assert!(!mac.path("Applications/.homeport-staging").exists());
}

#[test]
fn an_upgrade_keeps_the_identity_and_a_swift_services_settings() {
    let mac = Machine::new("macos");
    mac.program("security", "echo '  1) 0A1B \"Homeport Local\"'");
    let variables = json!({"HOMEPORT_HTTP_PORT": "9000", "HOMEPORT_AUTO_ROUTE": "1"});
    plist::to_file_xml(mac.write(AGENT, ""), &json!({"EnvironmentVariables": variables})).unwrap();
    mac.write("Library/LaunchAgents/dev.homeport.voicememo-watch.plist", "");
    mac.write("Applications/Homeport.app/Contents/Resources/stale", "");

    assert!(mac.succeed(&["install"]).contains("watcher is still installed"));
    let calls = mac.read("calls");
    assert!(!calls.contains("openssl") && !calls.contains("serve --bg"), "{calls}");
    assert_eq!(mac.agent()["EnvironmentVariables"]["HOMEPORT_HTTP_PORT"], "9000");
    assert_eq!(mac.agent()["EnvironmentVariables"]["HOMEPORT_AUTO_ROUTE"], "1");
    assert!(!mac.path("Applications/Homeport.app/Contents/Resources").exists());
}

#[test]
fn an_identity_that_was_never_trusted_is_not_made_twice() {
    let mac = Machine::new("macos");
    mac.program(
        "security",
        "[ \"$4\" = -v ] || echo '  1) 0A1B \"Homeport Local\" (CSSMERR_TP_NOT_TRUSTED)'",
    );
    mac.succeed(&["install"]);
    mac.called_in_order(&["security find-certificate", "security add-trusted-cert", "codesign --force"]);
    assert!(!mac.read("calls").contains("security import"));
}

#[test]
fn a_failed_signature_leaves_the_running_service_and_no_key() {
    let mac = Machine::new("macos");
    mac.write(PROGRAM, "the earlier version");
    mac.program("codesign", "echo errSecInternalComponent >&2; exit 1");
    let printed = mac.fail(&["install", "--tailscale"]);
    assert!(printed.contains("errSecInternalComponent") && printed.contains("Mac's own screen"), "{printed}");
    assert_eq!(mac.read(PROGRAM), "the earlier version");
    assert!(!mac.read("calls").contains("launchctl") && !mac.path(STATE).join("http-prefix").exists());
    assert!(!mac.path("Applications/.homeport-staging").exists());
}

#[test]
fn a_dry_run_prints_the_plan_and_changes_nothing() {
    for (system, step) in
        [("macos", "run     launchctl bootstrap"), ("linux", "run     systemctl --user restart")]
    {
        let machine = Machine::new(system);
        let printed = machine.succeed(&["install", "--tailscale", "--dry-run"]);
        assert!(printed.contains(step) && printed.contains("tailscale serve --bg"), "{printed}");
        assert_eq!(fs::read_dir(machine.root.path()).unwrap().count(), 2, "only the stand-ins and their log");
        let asks =
            ["id -u", "dscl . -list", "security find-identity", "tailscale serve status", "tailscale status"];
        assert!(machine.read("calls").lines().all(|call| asks.iter().any(|ask| call.starts_with(ask))));
    }
}

#[test]
fn a_mac_with_other_accounts_gets_a_lasting_prefix_that_is_never_printed() {
    for accounts in ["printf 'ana 501\\nrui 502\\n'", "printf 'ana 501\\nGuest 201\\n'", "exit 1"] {
        let mac = Machine::new("macos");
        mac.program("dscl", accounts);
        let printed = mac.succeed(&["install"]);
        let file = format!("{STATE}/http-prefix");
        let prefix = mac.read(&file);
        assert!(prefix.len() == 32 && prefix.bytes().all(|digit| digit.is_ascii_hexdigit()));
        assert_eq!(fs::metadata(mac.path(&file)).unwrap().permissions().mode() & 0o777, 0o600);
        mac.proxies("http://127.0.0.1:8765");
        mac.succeed(&["install"]);
        mac.called_in_order(&[&format!("tailscale serve --bg --https=443 http://127.0.0.1:8765/{prefix}")]);

        let answers = mac.read("bin/tailscale");
        mac.program(
            "tailscale",
            &format!("[ \"$2\" != --bg ] || {{ echo \"cannot $*\" >&2; exit 1; }}\n{answers}"),
        );
        let again = mac.fail(&["install"]);
        assert_eq!(mac.read(&file), prefix);
        assert!(
            again.contains("cannot serve") && !again.contains(&prefix) && !printed.contains(&prefix),
            "{again}"
        );
    }
}

#[test]
fn the_prefix_is_made_whenever_tailscale_can_reach_the_service() {
    let file = format!("{STATE}/http-prefix");
    for system in ["macos", "linux"] {
        let first = Machine::new(system);
        first.succeed(&["install"]);
        assert!(!first.path(&file).exists());
        let upgraded = Machine::new(system);
        upgraded.proxies("http://127.0.0.1:8765");
        for (machine, command) in [(first, &["install", "--tailscale"][..]), (upgraded, &["install"])] {
            let printed = machine.succeed(command);
            let prefix = machine.read(&file);
            machine.called_in_order(&[&format!(
                "tailscale serve --bg --https=443 http://127.0.0.1:8765/{prefix}"
            )]);
            assert!(
                printed.contains("https://mac.example.ts.net/mcp") && !printed.contains(&prefix),
                "{printed}"
            );
        }

        // The daemon would refuse to start without one.
        let forwarded = Machine::new(system);
        forwarded.serves(json!({"TCP": {"8765": {"TCPForward": "127.0.0.1:8765"}}}));
        forwarded.succeed(&["install"]);
        assert!(forwarded.path(&file).exists() && !forwarded.read("calls").contains("serve --bg"));
    }
}

#[test]
fn a_printed_command_is_the_one_that_a_shell_would_run() {
    let mac = Machine::new("macos");
    let identity = "Ana's $HOME;\"x\"";
    let printed = mac.succeed(&["install", "--dry-run", "--identity", identity]);
    let signing = printed.lines().find(|line| line.contains("--sign")).unwrap();
    assert!(shlex::split(signing).unwrap().iter().any(|word| word == identity), "{signing}");
}

#[test]
fn what_would_break_is_refused_before_any_change() {
    let mac = Machine::new("macos");
    assert!(mac.fail(&["install", "--identity", "-"]).contains("ad-hoc"));
    let elsewhere = mac.path("elsewhere");
    let (succeeded, printed) = mac.run_with(&["install"], &[("HOMEPORT_HOME", elsewhere.to_str().unwrap())]);
    assert!(!succeeded && printed.contains("Unset HOMEPORT_HOME"), "{printed}");
    mac.proxies("http://127.0.0.1:3000");
    assert!(mac.fail(&["install", "--tailscale"]).contains("already publishes something else"));
    mac.program("tailscale", "exit 1");
    assert!(mac.fail(&["install", "--tailscale"]).contains("Tailscale does not answer"));
    assert!(!mac.path("Applications").exists() && !mac.path("Library").exists());
}

#[test]
fn install_succeeds_only_once_its_own_service_listens() {
    let (start, log) = match cfg!(target_os = "macos") {
        true => ("launchctl bootstrap", "~/Library/Logs/homeport.err.log"),
        false => ("systemctl --user restart", "journalctl --user -u homeport"),
    };
    let machine = Machine::native();
    let stranger = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = stranger.local_addr().unwrap();
    let install = ["install", "--port", &address.port().to_string()];

    assert!(machine.fail(&install).contains("Another program is using port"));
    assert!(!machine.path(AGENT).exists() && !machine.path(UNIT).exists());
    drop(stranger);

    let printed = machine.fail(&install);
    assert!(printed.contains("is not listening on port") && printed.contains(log), "{printed}");
    assert!(!printed.contains("Next:"), "{printed}");

    machine.write("calls", "");
    let _service = std::thread::scope(|scope| {
        let service = scope.spawn(|| {
            eventually("the service is started", || machine.read("calls").contains(start));
            std::thread::sleep(std::time::Duration::from_millis(500));
            TcpListener::bind(address).unwrap()
        });
        machine.succeed(&install);
        service.join().unwrap()
    });
    // An upgrade finds its own service on the port.
    machine.succeed(&install);
}

#[test]
fn uninstall_withdraws_only_its_own_address_and_keeps_the_data() {
    for (target, withdraws) in [("http://127.0.0.1:8765", true), ("http://127.0.0.1:87650", false)] {
        let mac = Machine::new("macos");
        let policy = mac.write(&format!("{STATE}/policy.json"), "{}");
        mac.succeed(&["install"]);
        mac.proxies(target);
        mac.succeed(&["uninstall"]);
        assert_eq!(mac.read("calls").contains("tailscale serve --https=443 --set-path=/ off"), withdraws);
        mac.called_in_order(&["launchctl bootout gui/501/dev.homeport.bridge"]);
        assert!(policy.exists() && !mac.path(AGENT).exists() && !mac.path(PROGRAM).exists());
    }
}

#[test]
fn on_linux_a_user_unit_is_written_upgraded_and_removed() {
    let linux = Machine::new("linux");
    let model = [("HOMEPORT_LLM_MODEL", "a \"b\" 5%\nExecStartPre=x")];
    assert!(linux.run_with(&["install", "--port", "9100"], &model).0);
    linux.called_in_order(&[
        "systemctl --user daemon-reload",
        "systemctl --user enable",
        "systemctl --user restart",
    ]);
    let unit = linux.read(UNIT);
    assert!(unit.contains("Environment=\"HOMEPORT_HTTP_PORT=9100\"\n"), "{unit}");
    assert!(unit.contains(r#"Environment="HOMEPORT_LLM_MODEL=a \"b\" 5%%\nExecStartPre=x""#), "{unit}");

    linux.succeed(&["install"]);
    assert_eq!(linux.read(UNIT), unit);
    linux.succeed(&["uninstall"]);
    linux.called_in_order(&["systemctl --user disable --now homeport.service"]);
    assert!(!linux.path(UNIT).exists());
    linux.succeed(&["uninstall"]);
}

#[test]
fn over_ssh_grant_runs_in_the_graphical_session_and_relays_its_report() {
    let mac = Machine::new("macos");
    let ssh = [("SSH_CONNECTION", "invented")];
    assert!(mac.run_with(&["grant"], &ssh).1.contains("homeport install"));
    assert!(mac.run_with(&["grant"], &[]).1.contains("homeport install"));
    mac.succeed(&["install"]);
    for (ending, is_granted) in [("Every prompt has been allowed.", true), ("homeport: it failed", false)] {
        let start = format!(
            "/bin/cp \"$3\" \"$HOME/job\"; echo '{ending}' > \"$HOME/Library/Logs/homeport-grant.log\""
        );
        mac.program("launchctl", &format!("case $1 in print) exit 1;; bootstrap) {start};; esac"));
        let (succeeded, printed) = mac.run_with(&["grant"], &ssh);
        assert!(succeeded == is_granted && printed.contains(ending), "{printed}");
        mac.called_in_order(&["launchctl bootstrap gui/501", "launchctl bootout gui/501/dev.homeport.grant"]);
        let job: Value = plist::from_file(mac.path("job")).unwrap();
        assert_eq!(job["ProgramArguments"], json!([mac.path(PROGRAM), "grant"]));
    }
}

#[test]
fn the_state_of_tailscale_serve_is_reported_without_the_prefix() {
    let machine = Machine::native();
    let prefix = "0123456789abcdef0123456789abcdef";
    machine.write(&format!("{STATE}/http-prefix"), prefix);
    let state = || {
        let printed = machine.succeed(&["call", "bridge_ping"]);
        assert!(!printed.contains(prefix));
        serde_json::from_str::<Value>(&printed).unwrap()["capabilities"]["tailscale"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert!(state().starts_with("unconfigured"));
    machine.proxies("http://127.0.0.1:8765");
    assert!(state().starts_with("unreachable"));
    let target = format!("http://127.0.0.1:8765/{prefix}");
    machine.proxies(&target);
    assert!(state().starts_with("ok"));
    let site = json!({"mac.example.ts.net:443": {"Handlers": {"/": {"Proxy": target}}}});
    machine.serves(json!({"Web": site, "AllowFunnel": {"mac.example.ts.net:443": true}}));
    assert!(state().contains("Funnel"));
}
