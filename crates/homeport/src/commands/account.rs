//! `homeport account add`: asks for a CalDAV or CardDAV account, tests the login and writes the configuration.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use homeport_core::{Error, ErrorKind, Result};
use homeport_open_data::store::{self, Content, Dav};
use homeport_system::files;
use toml_edit::{Array, DocumentMut, Item, Value};

use crate::commands::say;
use crate::config::FILE_NAME;

#[derive(clap::Args)]
pub struct Account {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Test a login and use that account. Asks for whatever is not given
    Add(Add),
}

#[derive(clap::Args)]
struct Add {
    /// The server's address, or `icloud` or `fastmail`
    #[arg(long)]
    url: Option<String>,
    /// Empty for a server without logins
    #[arg(long)]
    username: Option<String>,
    /// The apps that use it [default: all that it serves]
    #[arg(long, value_delimiter = ',')]
    apps: Vec<App>,
    /// A program that prints the password, with its arguments
    #[arg(last = true)]
    password_command: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum App {
    Calendar,
    Reminders,
    Contacts,
}

const APPS: [(App, &str, Content); 3] = [
    (App::Calendar, "calendar", Content::Events),
    (App::Reminders, "reminders", Content::Todos),
    (App::Contacts, "contacts", Content::Cards),
];

impl Account {
    pub fn run(self, home: &Path) -> Result<ExitCode> {
        let Command::Add(add) = self.command;
        let path = home.join(FILE_NAME);
        let mut config: DocumentMut =
            files::read_text(&path)?.unwrap_or_default().parse().map_err(|cause| {
                Error::invalid(format!("{} is malformed. Correct it first:\n{cause}", path.display()))
            })?;
        let given = add.account()?;

        let (mut added, mut failures) = (Vec::new(), Vec::new());
        for (app, name, content) in APPS.into_iter().filter(|(app, ..)| add.wants(*app, &given.url)) {
            let account = store::Account { url: url_for(&given.url, app).to_owned(), ..given.clone() };
            match Dav::new(account.clone(), content)?.probe() {
                Ok(collections) => {
                    let (count, noun) = (collections.len(), content.collection_noun());
                    added.push(format!(
                        "{name}: logged in, {count} {noun}{}",
                        if count == 1 { "" } else { "s" }
                    ));
                    write_section(&mut config[name], &account);
                }
                // A wrong password is not tried again for each app.
                Err(error)
                    if !add.apps.is_empty() || (error.kind() == ErrorKind::Denied && added.is_empty()) =>
                {
                    return Err(error.context("Nothing was saved"));
                }
                Err(error) => failures.push(error.context(format!("{name} is left as it was"))),
            }
        }
        if added.is_empty() && !failures.is_empty() {
            return Err(failures.remove(0));
        }
        files::create_private_folder(home)?;
        files::replace(&path, config.to_string().as_bytes())?;
        added.iter().for_each(say);
        failures.iter().for_each(say);
        say(format_args!("Saved in {}. Restart Homeport if it is running.", path.display()));
        Ok(ExitCode::SUCCESS)
    }
}

impl Add {
    fn account(&self) -> Result<store::Account> {
        let url = self.url.clone().map_or_else(|| ask("Server (a URL, icloud or fastmail)", "--url"), Ok)?;
        let username = self.username.clone().map_or_else(|| ask("Username", "--username"), Ok)?;
        let mut password_command = self.password_command.clone();
        if password_command.is_empty() && !username.is_empty() {
            let typed = ask("Command that prints the password, such as `pass show dav`", "it after --")?;
            password_command = store::Account::command_from(&typed)?;
        }
        Ok(store::Account { url, username: Some(username).filter(|name| !name.is_empty()), password_command })
    }

    /// iCloud keeps upgraded Reminders off CalDAV, so they would seem to be empty.
    fn wants(&self, app: App, url: &str) -> bool {
        let is_served = app != App::Reminders || !url_for(url, app).contains(".icloud.com");
        if self.apps.is_empty() { is_served } else { self.apps.contains(&app) }
    }
}

fn url_for(given: &str, app: App) -> &str {
    match (given.to_ascii_lowercase().as_str(), app) {
        ("icloud", App::Contacts) => "https://contacts.icloud.com",
        ("icloud", _) => "https://caldav.icloud.com",
        ("fastmail", App::Contacts) => "https://carddav.fastmail.com",
        ("fastmail", _) => "https://caldav.fastmail.com",
        _ => given,
    }
}

fn ask(question: &str, argument: &str) -> Result<String> {
    let _ = write!(io::stderr(), "{question}: ");
    let answer = io::stdin().lines().next().and_then(io::Result::ok);
    answer
        .map(|line| line.trim().to_owned())
        .ok_or_else(|| Error::invalid(format!("No answer. Pass {argument}.")))
}

/// Comments stay, also those beside a value that changes.
fn write_section(section: &mut Item, account: &store::Account) {
    if !section.is_table_like() {
        *section = toml_edit::table();
    }
    let command =
        Some(account.password_command.iter().collect::<Array>()).filter(|command| !command.is_empty());
    let values: [(&str, Option<Value>); 6] = [
        ("source", Some("dav".into())),
        ("path", None),
        ("addresses", None),
        ("url", Some((&account.url).into())),
        ("username", account.username.as_ref().map(Value::from)),
        ("password_command", command.map(Value::from)),
    ];
    for (key, value) in values {
        let Some(mut value) = value else {
            section.as_table_like_mut().map(|table| table.remove(key));
            continue;
        };
        if let Some(earlier) = section.get(key).and_then(Item::as_value) {
            *value.decor_mut() = earlier.decor().clone();
        }
        section[key] = value.into();
    }
}
