//! Where a PostgreSQL database is, and connecting to it. No error repeats any part of the address.

use std::time::Duration;

use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, PgConnection};
use url::Url;

use crate::{Error, Place, Result};

pub(crate) const ADDRESS_FORM: &str = "postgres://USER:PASSWORD@HOST:PORT/DATABASE";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const DEFAULT_PORT: u16 = 5432;
/// The driver would log any other, with its value.
const PARAMETERS: [&str; 11] = [
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "host",
    "port",
    "dbname",
    "user",
    "password",
    "options",
    "application_name",
];
/// The driver always applies these, and they would redirect a connection or lend it this machine's identity.
const AMBIENT: [&str; 4] = ["PGHOSTADDR", "PGSSLCERT", "PGSSLKEY", "PGOPTIONS"];

#[derive(Clone)]
pub(crate) struct Server(PgConnectOptions);

impl Server {
    pub fn parse(address: &str) -> Result<Self> {
        Self::at(&url(address, &PARAMETERS)?)
    }

    pub fn parse_foreign(address: &str) -> Result<Self> {
        let mut url = url(address, &["sslmode"])?;
        let is_host = |host: &str| !host.is_empty() && !host.contains('%');
        if url.username().is_empty() || url.path().trim_matches('/').is_empty() || !url.host_str().is_some_and(is_host)
        {
            return Err(Error::invalid(format!("the address must name a user, a host and a database: {ADDRESS_FORM}")));
        }
        if let Some(name) = AMBIENT.iter().find(|name| std::env::var_os(name).is_some()) {
            return Err(Error::unreachable(format!(
                "no source can be used while the server's environment sets {name}"
            )));
        }
        url.set_port(url.port().or(Some(DEFAULT_PORT))).map_err(|()| malformed())?;
        if url.password().is_none() {
            url.query_pairs_mut().append_pair("password", "");
        }
        Self::at(&url)
    }

    fn at(url: &Url) -> Result<Self> {
        let options = PgConnectOptions::from_url(url).map_err(|_| malformed())?;
        let name = options.get_application_name().unwrap_or("assay").to_owned();
        Ok(Self(options.application_name(&name).statement_cache_capacity(0).disable_statement_logging()))
    }

    pub fn place(&self) -> Place<'_> {
        Place::Server { host: self.0.get_host(), port: self.0.get_port() }
    }

    pub fn label(&self) -> &str {
        self.0.get_database().unwrap_or("postgres")
    }

    pub fn identity(&self) -> String {
        let options = &self.0;
        let place = (options.get_socket(), options.get_host(), options.get_port());
        format!("{:?}", (options.get_username(), place, self.label(), options.get_options()))
    }

    pub async fn connect(&self) -> Result<PgConnection> {
        let why = match tokio::time::timeout(CONNECT_TIMEOUT, self.0.connect()).await {
            Ok(Ok(connection)) => return Ok(connection),
            Ok(Err(sqlx::Error::Database(error))) => match error.code().as_deref().unwrap_or_default() {
                "28P01" => "the user name or the password is wrong".to_owned(),
                "28000" => "the server does not admit this user from here; check the name, and pg_hba.conf".to_owned(),
                "3D000" => "the server has no such database".to_owned(),
                "42501" => "the user may not connect to this database".to_owned(),
                "53300" => "the server has no connection to spare; try again".to_owned(),
                "57P03" => "the server is starting or stopping; try again".to_owned(),
                code => format!("the server refused, with SQLSTATE {}", code.chars().take(5).collect::<String>()),
            },
            Ok(Err(sqlx::Error::Io(error))) => format!("{error}; check the host and the port"),
            Ok(Err(sqlx::Error::Tls(_))) => "TLS could not be set up; check sslmode and the certificates".to_owned(),
            Ok(Err(_)) => "what answered is not PostgreSQL, or needs a way to sign in that Assay lacks".to_owned(),
            Err(_) => format!("no answer came in {} s; check the host and the port", CONNECT_TIMEOUT.as_secs()),
        };
        Err(Error::unreachable(format!("cannot connect to PostgreSQL: {why}")))
    }
}

fn malformed() -> Error {
    Error::invalid(format!("the address is not {ADDRESS_FORM}; in a password, write @ / ? # % as %40 %2F %3F %23 %25"))
}

fn url(address: &str, parameters: &[&str]) -> Result<Url> {
    let url = Url::parse(address).map_err(|_| malformed())?;
    // An unescaped password spills into the parts that are shown.
    let has_nul = address.contains('\0') || address.contains("%00");
    if has_nul
        || url.path().contains('@')
        || url.fragment().is_some()
        || url.query_pairs().any(|(key, _)| key.contains('@'))
    {
        return Err(malformed());
    }
    if url.query_pairs().any(|(key, _)| !parameters.contains(&&*key)) {
        return Err(Error::invalid(format!("after `?`, the address may set only: {}", parameters.join(", "))));
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use crate::{Place, Source};

    #[test]
    fn no_error_or_label_repeats_a_password() {
        for address in [
            "postgres://kim:s3cret@db.example:port/shop",
            "postgres://kim:1/s3cret@db.example/shop",
            "postgres://kim:1?s3cret@db.example/shop",
            "postgres://kim:1#s3cret@db.example/shop",
            "postgres://kim@db.example/shop?sslpassword=s3cret",
            "postgres://kim@db.example/shop?sslmode=s3cret",
            "mysql://kim:s3cret@db.example/shop",
            "host=db.example password=s3cret",
        ] {
            assert!(!Source::parse(address).unwrap_err().message.contains("s3cret"), "{address}");
        }
        let source = Source::parse("postgresql://kim:s3cret@db.example/shop").unwrap();
        assert_eq!(format!("{source:?}"), "PostgreSQL shop");
        assert!(!source.identity().contains("s3cret"));
    }

    #[test]
    fn a_foreign_address_goes_where_it_says_and_names_no_file() {
        let source = Source::parse_foreign("postgres://kim@db.example/shop?sslmode=require").unwrap();
        assert_eq!(source.place(), Place::Server { host: "db.example", port: 5432 });
        for address in [
            "postgres:///shop",
            "postgres://db.example/shop",
            "postgres://kim@db.example",
            "postgres://kim@%2Fsockets/shop",
            "postgres://kim@db.example/shop?host=other.example",
            "postgres://kim@db.example/shop?hostaddr=192.0.2.1",
            "postgres://kim@db.example/shop?sslkey=server.key",
            "postgres://kim%00database%00other@db.example/shop",
        ] {
            assert!(Source::parse_foreign(address).is_err(), "{address}");
        }
    }
}
