//! Which addresses a webhook may reach. Tenants choose the URLs, and the server's own network is not theirs.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use ipnet::IpNet;

/// Not reachable across the internet: this host, private and shared ranges, link-local ones (where clouds keep their
/// metadata), those for protocols, documentation and benchmarks, multicast, and the reserved rest. Teredo is among them.
const SPECIAL: [&str; 17] = [
    "0.0.0.0/8",
    "10.0.0.0/8",
    "100.64.0.0/10",
    "127.0.0.0/8",
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.0.0.0/24",
    "192.0.2.0/24",
    "192.88.99.0/24",
    "192.168.0.0/16",
    "198.18.0.0/15",
    "198.51.100.0/24",
    "203.0.113.0/24",
    "224.0.0.0/3",
    "2001::/23",
    "2001:db8::/32",
    "3fff::/20",
];

static SPECIAL_NETWORKS: LazyLock<[IpNet; SPECIAL.len()]> =
    LazyLock::new(|| SPECIAL.map(|network| network.parse().expect("a valid network")));

pub struct Guard {
    allowed: Vec<IpNet>,
}

impl Guard {
    /// Each of `allowed` is a network or one address.
    pub fn new(allowed: &[String]) -> Result<Self> {
        let parse = |text: &String| {
            let network = text.parse::<IpNet>().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
            network.map_err(|_| anyhow!("{text:?} in allow_networks is not a network, such as 10.1.0.0/16"))
        };
        Ok(Self { allowed: allowed.iter().map(parse).collect::<Result<_>>()? })
    }

    /// The error is for the tenant, so it does not say what a name resolved to.
    pub fn check(&self, address: IpAddr, is_encrypted: bool) -> Result<(), &'static str> {
        let address = unwrapped(address);
        if self.allowed.iter().any(|network| network.contains(&address)) {
            Ok(())
        } else if !is_public(address) {
            Err("its address is not a public one; an operator can allow it with ASSAY_ALLOW_NETWORKS")
        } else if !is_encrypted {
            Err("a public address needs https")
        } else {
            Ok(())
        }
    }
}

/// The IPv4 address that an IPv6 one stands for, if it is mapped, NAT64's or 6to4's.
fn unwrapped(address: IpAddr) -> IpAddr {
    let IpAddr::V6(wide) = address else { return address };
    match wide.segments() {
        [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into()
        }
        _ => address,
    }
}

fn is_public(address: IpAddr) -> bool {
    // All of IPv6's global addresses lie in 2000::/3.
    let is_global = !matches!(address, IpAddr::V6(wide) if wide.segments()[0] & 0xe000 != 0x2000);
    is_global && !SPECIAL_NETWORKS.iter().any(|network| network.contains(&address))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(allowed: &[&str], address: &str, is_encrypted: bool) -> bool {
        let guard = Guard::new(&Vec::from_iter(allowed.iter().map(|text| (*text).to_owned()))).unwrap();
        guard.check(address.parse().unwrap(), is_encrypted).is_ok()
    }

    #[test]
    fn only_public_addresses_pass_however_they_are_written() {
        let refused = "0.0.0.0 10.9.8.7 100.64.0.1 127.0.0.1 127.255.0.9 169.254.7.7 172.16.0.1 172.31.255.255 192.168.1.1 \
                       198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:127.0.0.1 ::ffff:169.254.7.7 fe80::1 \
                       fc00::1 fd12::1 fec0::1 ff02::1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:c0a8:101::1 2001::1 2001:db8::1";
        for address in refused.split_whitespace() {
            assert!(!passes(&[], address, true), "{address}");
        }
        for address in
            "9.255.255.255 11.0.0.0 100.128.0.0 172.32.0.0 ::ffff:11.0.0.1 64:ff9b::11.0.0.1 2a00::1".split(' ')
        {
            assert!(passes(&[], address, true) && !passes(&[], address, false), "{address}");
        }
    }

    #[test]
    fn an_operator_opens_only_the_networks_that_they_name() {
        let allowed = ["10.1.0.0/16", "::1"];
        let outcomes =
            ["10.1.2.3", "::ffff:10.1.2.3", "::1", "10.2.0.1", "127.0.0.1"].map(|it| passes(&allowed, it, false));
        assert_eq!(outcomes, [true, true, true, false, false]);
        assert!(Guard::new(&["intranet".to_owned()]).is_err());
    }
}
