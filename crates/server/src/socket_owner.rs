//! Which account holds the other end of a loopback connection. Only Linux tells.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::net::{Ipv4Addr, SocketAddr};

/// Whether the peer is root or this process's user. Other systems cannot tell, and use a path prefix instead.
pub fn is_ours(peer: SocketAddr, port: u16) -> bool {
    if !cfg!(target_os = "linux") {
        return true;
    }
    let SocketAddr::V4(peer) = peer else { return false };
    let hex =
        |address: Ipv4Addr, port: u16| format!("{:08X}:{port:04X}", u32::from_ne_bytes(address.octets()));
    let (from, to) = (hex(*peer.ip(), peer.port()), hex(Ipv4Addr::LOCALHOST, port));
    let mapped = format!("{:016X}{:08X}", 0, u32::from_ne_bytes([0, 0, 0xFF, 0xFF]));
    let tables = [("/proc/net/tcp", ""), ("/proc/net/tcp6", mapped.as_str())];
    // The kernel lists sockets in pieces, so one can be missed while others come and go.
    let owner = tables.iter().cycle().take(6).find_map(|(table, prefix)| {
        let ends = format!(" {prefix}{from} {prefix}{to} ");
        let rows = BufReader::new(File::open(table).ok()?).lines().map_while(Result::ok);
        rows.filter(|row| row.contains(&ends)).find_map(|row| owner_in(&row))
    });
    owner.is_some_and(|owner| owner == 0 || owner == rustix::process::geteuid().as_raw())
}

/// A socket that its program has closed is listed as root's, with no inode; that proves nothing.
fn owner_in(row: &str) -> Option<u32> {
    let mut columns = row.split_whitespace();
    let (owner, inode) = (columns.nth(7)?, columns.nth(1)?);
    owner.parse().ok().filter(|_| inode != "0")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_closed_socket_has_no_owner() {
        let row = |rest| {
            format!("  3: 0100007F:9C40 0100007F:223D 01 00000000:00000000 00:00000000 00000000 {rest} 1")
        };
        assert_eq!(super::owner_in(&row(" 1000        0 81234")), Some(1000));
        assert_eq!(super::owner_in(&row("    0        0 0")), None);
    }
}
