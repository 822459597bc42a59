//! Every test of the whole product, linked as one program.

mod agenda;
mod apple_apps;
mod clients;
mod contacts;
mod dav;
mod everything;
mod faults;
mod folders;
mod gate;
mod hiding;
mod icalendar;
mod imports;
mod install;
mod logging;
mod messages;
mod new_app;
mod notes;
mod organizer;
mod selftest;
mod shortcuts;
mod snapshots;
mod speech;
mod tailscale;
mod voicememos;
