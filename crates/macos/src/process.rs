//! Who answers to macOS for this process, and the main run loop.

use std::ffi::{CStr, CString, OsStr, OsString, c_int, c_void};
use std::io;
use std::mem::{MaybeUninit, transmute};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::ptr::{NonNull, null, null_mut};
use std::sync::mpsc;

use block2::RcBlock;
use dispatch2::DispatchQueue;
use objc2::rc::autoreleasepool;
use objc2_core_foundation::{CFRunLoop, kCFRunLoopDefaultMode};
use objc2_foundation::NSTimer;

const MAIN_THREAD_STACK: usize = 8 << 20;
const A_DAY: f64 = 86_400.0;

/// Runs `work` on a thread of its own while this one, the main thread, serves notifications and scripts.
pub fn beside_run_loop<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let (sender, done) = mpsc::channel();
    let work = move || {
        let _ = sender.send(catch_unwind(AssertUnwindSafe(work)));
        DispatchQueue::main().exec_async(|| CFRunLoop::main().iter().for_each(|main| main.stop()));
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(MAIN_THREAD_STACK);
        thread.spawn_scoped(scope, work).expect("a new process can start one thread");
        // A run loop with nothing attached returns at once.
        let idle = RcBlock::new(|_: NonNull<NSTimer>| {});
        // SAFETY: the block holds nothing.
        let _timer = autoreleasepool(|_| unsafe {
            NSTimer::scheduledTimerWithTimeInterval_repeats_block(A_DAY, true, &idle)
        });
        loop {
            if let Ok(result) = done.try_recv() {
                return result.unwrap_or_else(|panic| resume_unwind(panic));
            }
            // SAFETY: a constant of Core Foundation's.
            autoreleasepool(|_| CFRunLoop::run_in_mode(unsafe { kCFRunLoopDefaultMode }, A_DAY, true));
        }
    })
}

/// Whether macOS checks privacy permissions against this process itself, and not against whoever started it.
pub fn answers_for_itself() -> Option<bool> {
    let symbol = private_function(c"responsibility_get_pid_responsible_for_pid")?;
    // SAFETY: this is the function's signature.
    let responsible_for: unsafe extern "C" fn(libc::pid_t) -> libc::pid_t = unsafe { transmute(symbol) };
    let own = std::process::id() as libc::pid_t;
    // SAFETY: it takes any process id.
    let responsible = unsafe { responsible_for(own) };
    (responsible > 0).then_some(responsible == own)
}

/// Replaces this process with `command`, which then answers for itself. It keeps the process id and the standard
/// streams, and gains `marker` in its environment. Returns only on failure. No other thread may be running.
pub fn exec_disclaimed(command: &[OsString], marker: Option<&str>) -> io::Error {
    let Some(symbol) = private_function(c"responsibility_spawnattrs_setdisclaim") else {
        return io::ErrorKind::Unsupported.into();
    };
    let variable = |(mut name, value): (OsString, OsString)| {
        name.push("=");
        name.push(value);
        name
    };
    let marker = marker.map(|name| (name.into(), "1".into()));
    let environment = c_strings(std::env::vars_os().chain(marker).map(variable));
    let arguments = c_strings(command.iter().cloned());
    let Some(program) = arguments.first() else { return io::ErrorKind::InvalidInput.into() };
    let pointers = |strings: &[CString]| -> Vec<_> {
        strings.iter().map(|string| string.as_ptr().cast_mut()).chain([null_mut()]).collect()
    };
    let (argv, envp) = (pointers(&arguments), pointers(&environment));
    // SAFETY: the signature is the function's; the attributes are initialised before use and destroyed after; both
    // arrays end in null and point into strings that outlive the call.
    let code = unsafe {
        let disclaim: unsafe extern "C" fn(*mut libc::posix_spawnattr_t, c_int) -> c_int = transmute(symbol);
        let mut attributes: libc::posix_spawnattr_t = null_mut();
        let mut code = libc::posix_spawnattr_init(&mut attributes);
        if code != 0 {
            return io::Error::from_raw_os_error(code);
        }
        code = libc::posix_spawnattr_setflags(&mut attributes, libc::POSIX_SPAWN_SETEXEC as libc::c_short);
        if code == 0 {
            code = disclaim(&mut attributes, 1);
        }
        if code == 0 {
            // Rust ignores SIGPIPE, and an ignored signal would stay ignored in the new program.
            let former = libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            code = libc::posix_spawnp(
                null_mut(),
                program.as_ptr(),
                null(),
                &attributes,
                argv.as_ptr(),
                envp.as_ptr(),
            );
            libc::signal(libc::SIGPIPE, former);
        }
        libc::posix_spawnattr_destroy(&mut attributes);
        code
    };
    io::Error::from_raw_os_error(code)
}

/// The account's home folder from the user database, which unlike `HOME` a caller cannot set.
pub fn account_home() -> Option<PathBuf> {
    let (mut entry, mut found, mut buffer) = (MaybeUninit::uninit(), null_mut(), [0; 16 << 10]);
    // SAFETY: `found` is null or points at `entry`, whose strings lie in `buffer` and are copied before it goes.
    unsafe {
        libc::getpwuid_r(libc::getuid(), entry.as_mut_ptr(), buffer.as_mut_ptr(), buffer.len(), &mut found);
        let folder = NonNull::new(found.as_ref()?.pw_dir)?;
        Some(OsStr::from_bytes(CStr::from_ptr(folder.as_ptr()).to_bytes()).into())
    }
}

/// Looked up at run time, so that a macOS without it still starts Homeport.
fn private_function(name: &CStr) -> Option<NonNull<c_void>> {
    // SAFETY: the name ends in NUL.
    NonNull::new(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) })
}

/// Arguments and variables came as C strings, so none holds a NUL.
fn c_strings(strings: impl Iterator<Item = OsString>) -> Vec<CString> {
    strings.filter_map(|string| CString::new(string.into_vec()).ok()).collect()
}
