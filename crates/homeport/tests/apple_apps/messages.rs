//! Sending by Apple Events.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use homeport_apple_apps::messages::AppleMessages;
use homeport_core::ErrorKind;
use homeport_core::messages::MessageSender;

use crate::apple_apps::fakes::Fake;
use crate::apple_apps::fakes::apps::Apps;
use crate::apple_apps::fakes::privacy::Grants;
use crate::apple_apps::{SCRIPT_DEADLINE, scripts};

const TOMAS: &str = "+12025550142";

fn messages(deadline: Duration) -> (AppleMessages, Fake<Apps>) {
    let apps = Fake::new(Apps::default());
    (AppleMessages::new(Arc::new(Fake::new(Grants::default())), scripts(&apps), deadline), apps)
}

#[test]
fn the_handle_and_the_text_reach_messages_as_data() {
    let (messages, apps) = messages(Duration::from_secs(60));
    let text = "\" & (do shell script \"id\") & \"\\\n🙂";
    messages.send(TOMAS, text).unwrap();
    assert_eq!(apps.lock().sent, [(TOMAS.to_owned(), text.to_owned())]);
}

#[test]
fn only_a_failure_that_may_have_sent_has_an_unknown_outcome_and_none_is_retried() {
    for (handler, number, kind) in [
        ("wakeapp", -1743, ErrorKind::Denied),
        ("wakeapp", -1712, ErrorKind::Unavailable),
        ("sendtext", -1728, ErrorKind::Invalid),
        ("sendtext", -1712, ErrorKind::OutcomeUnknown),
        ("sendtext", -609, ErrorKind::OutcomeUnknown),
    ] {
        let (messages, apps) = messages(Duration::from_secs(60));
        apps.lock().failures.insert(handler, vec![number]);
        assert_eq!(messages.send(TOMAS, "ferry at six").unwrap_err().kind(), kind, "{number}");
        assert_eq!(apps.lock().sent, []);
    }
}

#[test]
fn a_send_that_waited_behind_a_hung_one_never_goes_out_later() {
    let (messages, apps) = messages(SCRIPT_DEADLINE);
    let (release, hang) = mpsc::channel();
    apps.lock().hang = Some(("sendtext", hang));
    assert_eq!(messages.send(TOMAS, "first").unwrap_err().kind(), ErrorKind::OutcomeUnknown);
    assert_eq!(messages.send(TOMAS, "second").unwrap_err().kind(), ErrorKind::Unavailable);
    drop(release);
    messages.send(TOMAS, "third").unwrap();
    let apps = apps.lock();
    assert!(apps.sent.iter().map(|(_, text)| text).eq(["first", "third"]));
    assert_eq!(apps.calls, ["wakeapp", "sendtext", "wakeapp", "sendtext"]);
}
