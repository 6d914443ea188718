//! Uploads stream: they take no memory to speak of, and one that breaks off leaves nothing.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};

use reqwest::blocking::Body;

use crate::support::servers::RawBucket;
use crate::support::{Api, Expect, Nats, Running, Site, eventually};

/// The API alone in its process, so that its memory is its own.
fn serve_api(mut site: Site) -> (Api, Running, Site, Nats) {
    let nats = Nats::start();
    site.set("ASSAY_NATS_URL", &nats.url);
    let mut process = site.spawn(&["serve", "api", "--listen", "127.0.0.1:0"]);
    let url = process.address_of("api");
    let key = site.assay(&["keys", "create", "uploader"]).succeeds().stdout;
    (Api::new(&url, key.trim()), process, site, nats)
}

fn stored_bytes(site: &Site) -> u64 {
    let artifacts =
        site.files("home").into_iter().filter(|file| file.components().any(|part| part.as_os_str() == "artifacts"));
    artifacts.filter_map(|file| file.metadata().ok()).map(|file| file.len().max(1)).sum()
}

#[test]
fn an_upload_that_breaks_off_or_runs_past_the_limit_leaves_nothing_behind() {
    let site = Site::new();
    site.write("assay.toml", "[api]\nmax_upload_mb = 40\n");
    let (api, _process, site, _nats) = serve_api(site);
    let begin = |framing: &str| {
        let mut connection = TcpStream::connect(api.url.strip_prefix("http://").unwrap()).unwrap();
        write!(
            connection,
            "POST /v1/datasets?name=big.csv HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {}\r\n{framing}",
            api.key
        )
        .unwrap();
        connection.write_all(&vec![b'x'; 20 << 20]).unwrap();
        eventually("the upload reaches the disk", || (stored_bytes(&site) > 0).then_some(()));
        connection
    };
    let until_nothing_is_left = || eventually("nothing is left", || (stored_bytes(&site) == 0).then_some(()));

    drop(begin("Content-Length: 30000000\r\n\r\n"));
    until_nothing_is_left();
    let politely = begin("Transfer-Encoding: chunked\r\n\r\n4000000\r\n");
    politely.shutdown(Shutdown::Write).unwrap();
    until_nothing_is_left();
    let mut endless = begin("Transfer-Encoding: chunked\r\n\r\n4000000\r\n");
    endless.write_all(&vec![b'x'; (20 << 20) + 1]).unwrap();
    let mut status = [0; 12];
    endless.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
    until_nothing_is_left();

    assert!(api.all("/v1/datasets").is_empty());
    if let Some(bucket) = RawBucket::of(&site.variables) {
        assert_eq!(tokio::runtime::Runtime::new().unwrap().block_on(bucket.count()), (0, 0));
    }
}

#[test]
fn a_gigabyte_upload_raises_the_apis_memory_by_less_than_a_hundred_megabytes() {
    const GIGABYTE: u64 = 1 << 30;
    let (api, process, _site, _nats) = serve_api(Site::new());
    let kilobytes = |field: &str| -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
        status.split_once(field).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    };
    let before = kilobytes("VmRSS:");
    let dataset = api.upload(Body::sized(io::repeat(b'x').take(GIGABYTE), GIGABYTE));
    let mut download = api.get(&format!("/v1/artifacts/{}", dataset.as_str().unwrap())).responds(200);
    assert_eq!(io::copy(&mut download, &mut io::sink()).unwrap(), GIGABYTE);

    let rise = kilobytes("VmHWM:") - before;
    println!("the API's peak memory rose by {} MB", rise / 1000);
    assert!(rise < 100_000, "{rise} kB");
}
