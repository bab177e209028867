//! What every request from the network passes first. It keeps the pages in a user's browser away from the store.

use std::net::IpAddr;

use axum::http::HeaderMap;
use axum::http::header::{HOST, ORIGIN};

use super::CALLER;
use crate::problem::{Code, Problem, Result, quote};

pub struct Gate {
    /// Names beside the loopback ones by which clients reach the server.
    hosts: Vec<String>,
    /// A server that is bound beyond loopback cannot know its names, unless it is told.
    takes_any_host: bool,
}

impl Gate {
    pub fn new(bound: IpAddr, hosts: Vec<String>) -> Self {
        let hosts: Vec<_> = hosts.iter().map(|host| without_port(host).to_owned()).collect();
        Self { takes_any_host: hosts.is_empty() && !bound.to_canonical().is_loopback(), hosts }
    }

    pub fn admit(&self, headers: &mut HeaderMap) -> Result<()> {
        headers.remove(CALLER);
        let text = |name| headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
        let host = text(HOST).unwrap_or("localhost".into());
        let name = without_port(&host);
        if !(self.takes_any_host || cannot_be_rebound(name) || self.lists(name)) {
            return Err(refusal(format!("this server does not answer to the host {}", quote(&host))));
        }
        match text(ORIGIN) {
            Some(origin) if !self.is_own_origin(&origin, &host) => {
                Err(refusal(format!("this server takes no requests from pages at {}", quote(&origin))))
            }
            _ => Ok(()),
        }
    }

    /// A proxy may have replaced the `Host` that the page used, so a listed name counts too.
    fn is_own_origin(&self, origin: &str, host: &str) -> bool {
        let authority = origin.split_once("://").map(|(_, authority)| authority);
        authority.is_some_and(|authority| authority.eq_ignore_ascii_case(host) || self.lists(without_port(authority)))
    }

    fn lists(&self, name: &str) -> bool {
        self.hosts.iter().any(|host| host.eq_ignore_ascii_case(name))
    }
}

/// Whether no outsider's DNS can give this name.
fn cannot_be_rebound(name: &str) -> bool {
    name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok() || name.eq_ignore_ascii_case("localhost")
}

fn without_port(authority: &str) -> &str {
    let split = authority.rsplit_once(':').filter(|(_, port)| port.bytes().all(|byte| byte.is_ascii_digit()));
    split.map_or(authority, |(name, _)| name)
}

fn refusal(title: String) -> Problem {
    Problem::new(Code::Forbidden, title, "If the name is yours, start the server with `--allow-host NAME`.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn admits_only_its_own_names_and_pages() {
        let cases: &[(_, &[&str], _, _, _)] = &[
            ("127.0.0.1", &[], "127.0.0.1:2710", None, true),
            ("127.0.0.1", &[], "[::1]", None, true),
            ("127.0.0.1", &[], "LocalHost:2710", Some("http://localhost:2710"), true),
            ("127.0.0.1", &[], "localhost:2710", Some("http://localhost:3000"), false),
            ("127.0.0.1", &[], "localhost:2710", Some("null"), false),
            ("127.0.0.1", &[], "other.example:2710", Some("http://other.example:2710"), false),
            ("127.0.0.1", &[], "localhost.other.example", None, false),
            ("127.0.0.1", &["cms.example"], "cms.example", None, true),
            ("127.0.0.1", &["cms.example:443"], "127.0.0.1:2710", Some("https://cms.example"), true),
            ("0.0.0.0", &[], "cms.example", Some("https://cms.example"), true),
            ("0.0.0.0", &[], "cms.example", Some("https://other.example"), false),
            ("0.0.0.0", &["cms.example"], "other.example", None, false),
        ];
        for case @ &(bound, hosts, host, origin, admitted) in cases {
            let gate = Gate::new(bound.parse().unwrap(), hosts.iter().map(ToString::to_string).collect());
            let sent = [(HOST, host)].into_iter().chain(origin.map(|origin| (ORIGIN, origin)));
            let mut headers = sent.map(|(name, value)| (name, value.parse().unwrap())).collect();
            assert_eq!(gate.admit(&mut headers).is_ok(), admitted, "{case:?}");
        }
    }
}
