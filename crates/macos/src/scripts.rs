//! `NSAppleScript`, which is reported to hang anywhere but on the main thread.

use std::cell::RefCell;
use std::collections::HashMap;

use dispatch2::run_on_main;
use homeport_apple_apps::scripts::{Script, ScriptRunner, Value};
use homeport_apple_apps::{Fault, Outcome};
use objc2::AnyThread;
use objc2::rc::Retained;
use objc2::runtime::AnyObject;
use objc2_foundation::{
    NSAppleEventDescriptor, NSAppleScript, NSAppleScriptErrorNumber, NSDictionary, NSNumber, NSString,
};

use crate::foundation::{date, guarded, instant, nullable, string, text};

type ErrorInfo = Option<Retained<NSDictionary<NSString, AnyObject>>>;

thread_local! {
    static COMPILED: RefCell<HashMap<Script, Retained<NSAppleScript>>> = RefCell::default();
}

struct MainThread;

/// Needs [`crate::process::beside_run_loop`].
pub fn open() -> Box<dyn ScriptRunner> {
    Box::new(MainThread)
}

impl ScriptRunner for MainThread {
    fn compile(&self, script: Script) -> Outcome<()> {
        run_on_main(|_| guarded(|| compiled(script).map(drop)))
    }

    fn call(&self, script: Script, handler: &str, arguments: &[Value]) -> Outcome<Value> {
        run_on_main(|_| {
            guarded(|| {
                let event = NSAppleEventDescriptor::appleEventWithEventClass_eventID_targetDescriptor_returnID_transactionID(
                    code(b"ascr"),
                    code(b"psbr"),
                    Some(&NSAppleEventDescriptor::currentProcessDescriptor()),
                    -1,
                    0,
                );
                event.setParamDescriptor_forKeyword(&descriptor(&handler.into()), code(b"snam"));
                event.setParamDescriptor_forKeyword(&list(arguments), code(b"----"));
                let (script, mut error): (_, ErrorInfo) = (compiled(script)?, None);
                // SAFETY: the argument types are the binding's own. The result is nil on every script error.
                let result = unsafe {
                    nullable!(NSAppleEventDescriptor, &*script, executeAppleEvent: &*event, error: Some(&mut error))
                };
                result.map(|result| value(&result)).ok_or_else(|| failure(error))
            })
        })
    }
}

fn compiled(script: Script) -> Outcome<Retained<NSAppleScript>> {
    if let Some(kept) = COMPILED.with_borrow(|compiled| compiled.get(&script).cloned()) {
        return Ok(kept);
    }
    let made = NSAppleScript::initWithSource(NSAppleScript::alloc(), &string(script.source()))
        .ok_or(Fault::NoResult)?;
    let mut error = None;
    if !unsafe { made.compileAndReturnError(Some(&mut error)) } {
        return Err(failure(error));
    }
    COMPILED.with_borrow_mut(|compiled| compiled.insert(script, made.clone()));
    Ok(made)
}

fn failure(error: ErrorInfo) -> Fault {
    // SAFETY: a constant of Foundation's.
    let number = error.and_then(|info| info.objectForKey(unsafe { NSAppleScriptErrorNumber }));
    let number = number.and_then(|number| number.downcast::<NSNumber>().ok());
    number.map_or(Fault::NoResult, |number| Fault::Script(number.as_i32()))
}

fn descriptor(value: &Value) -> Retained<NSAppleEventDescriptor> {
    match value {
        Value::Missing => NSAppleEventDescriptor::descriptorWithTypeCode(code(b"msng")),
        Value::Bool(flag) => NSAppleEventDescriptor::descriptorWithBoolean((*flag).into()),
        Value::Integer(number) => NSAppleEventDescriptor::descriptorWithInt32(*number),
        Value::Text(text) => NSAppleEventDescriptor::descriptorWithString(&string(text)),
        Value::Date(instant) => NSAppleEventDescriptor::descriptorWithDate(&date(*instant)),
        Value::List(values) => list(values),
    }
}

fn list(values: &[Value]) -> Retained<NSAppleEventDescriptor> {
    let list = NSAppleEventDescriptor::listDescriptor();
    for (index, value) in (1..).zip(values) {
        list.insertDescriptor_atIndex(&descriptor(value), index);
    }
    list
}

fn value(descriptor: &NSAppleEventDescriptor) -> Value {
    match &descriptor.descriptorType().to_be_bytes() {
        b"list" => {
            let item =
                |index| descriptor.descriptorAtIndex(index).map_or(Value::Missing, |item| value(&item));
            Value::List((1..=descriptor.numberOfItems()).map(item).collect())
        }
        b"true" | b"fals" | b"bool" => Value::Bool(descriptor.booleanValue() != 0),
        b"long" | b"shor" | b"comp" => Value::Integer(descriptor.int32Value()),
        b"ldt " => instant(descriptor.dateValue()).map_or(Value::Missing, Value::Date),
        // `missing value` is the type code `msng`, which would otherwise be coerced to that text.
        b"type" | b"null" => Value::Missing,
        _ => text(descriptor.stringValue()).map_or(Value::Missing, Value::Text),
    }
}

fn code(letters: &[u8; 4]) -> u32 {
    u32::from_be_bytes(*letters)
}
