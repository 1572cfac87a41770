//! SOCKS 5 and HTTP CONNECT proxies.

use std::fmt;
use std::io::{self, Error as IoError};
use std::net::IpAddr;
use std::sync::Arc;

use data_encoding::BASE64;
use handrail_core::join_host_port;
use percent_encoding::percent_decode_str;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::{TlsConnector, rustls};

use super::route::{split_host_port, split_login};
use super::wire::{self, Duplex, LastAddress};
use crate::{Error, Result};

const MAX_HEADER_BYTES: usize = 16 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Protocol {
    Socks,
    Http,
    Https,
}

/// A proxy. Its credentials never show in messages.
#[derive(Clone)]
pub(super) struct Proxy {
    protocol: Protocol,
    host: String,
    port: u16,
    login: Option<(Vec<u8>, Vec<u8>)>,
}

impl fmt::Display for Proxy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&join_host_port(&self.host, self.port))
    }
}

impl Proxy {
    pub fn parse(url: &str) -> Result<Self> {
        let invalid = || {
            Error::Settings("the proxy must be socks://, socks5://, http:// or https:// and [USER:PASSWORD@]HOST[:PORT]".into())
        };
        let (scheme, rest) = url.trim().split_once("://").ok_or_else(invalid)?;
        let (protocol, default_port) = match scheme.to_ascii_lowercase().as_str() {
            "socks" | "socks5" | "socks5h" => (Protocol::Socks, 1080),
            "http" => (Protocol::Http, 80),
            "https" => (Protocol::Https, 443),
            _ => return Err(invalid()),
        };
        let (login, place) = split_login(rest);
        let (host, port) = split_host_port(place.trim_end_matches('/')).ok_or_else(invalid)?;
        let login = login.map(|login| {
            let (user, password) = login.split_once(':').unwrap_or((login, ""));
            (percent_decode_str(user).collect(), percent_decode_str(password).collect())
        });
        Ok(Self { protocol, host: host.into(), port: port.unwrap_or(default_port), login })
    }

    /// A stream to `host`, whose name the proxy resolves.
    pub async fn connect(&self, host: &str, port: u16) -> io::Result<Box<dyn Duplex>> {
        let tcp = wire::tcp(&self.host, self.port, &LastAddress::default()).await?;
        let mut stream: Box<dyn Duplex> = match self.protocol {
            Protocol::Socks | Protocol::Http => Box::new(tcp),
            Protocol::Https => {
                let name = ServerName::try_from(self.host.clone()).map_err(IoError::other)?;
                Box::new(tls()?.connect(name, tcp).await?)
            }
        };
        if self.protocol == Protocol::Socks {
            self.socks_login(&mut stream).await?;
            socks_connect(&mut stream, host, port).await?;
        } else {
            self.http_connect(&mut stream, &join_host_port(host, port)).await?;
        }
        Ok(stream)
    }

    /// RFC 1928 section 3, and RFC 1929.
    async fn socks_login(&self, stream: &mut impl Duplex) -> io::Result<()> {
        stream.write_all(if self.login.is_some() { &[5, 2, 0, 2] } else { &[5, 1, 0] }).await?;
        match (read_array(stream).await?, &self.login) {
            ([5, 0], _) => Ok(()),
            ([5, 2], Some((user, password))) => {
                stream.write_all(&[vec![1], counted(user)?, counted(password)?].concat()).await?;
                match read_array(stream).await? {
                    [_, 0] => Ok(()),
                    _ => Err(IoError::other("it rejected the credentials")),
                }
            }
            ([5, _], _) => Err(IoError::other("it requires other credentials")),
            _ => Err(IoError::other("it does not speak SOCKS 5")),
        }
    }

    async fn http_connect(&self, stream: &mut impl Duplex, place: &str) -> io::Result<()> {
        let mut request = format!("CONNECT {place} HTTP/1.1\r\nHost: {place}\r\n");
        if let Some((user, password)) = &self.login {
            let login = BASE64.encode(&[&user[..], password].join(&b':'));
            request.extend(["Proxy-Authorization: Basic ", &login, "\r\n"]);
        }
        stream.write_all((request + "\r\n").as_bytes()).await?;
        stream.flush().await?;
        // Byte by byte, because the server's greeting follows at once.
        let mut header = Vec::new();
        while !header.ends_with(b"\n\r\n") && !header.ends_with(b"\n\n") {
            if header.len() == MAX_HEADER_BYTES {
                return Err(IoError::other("its reply is not HTTP"));
            }
            header.push(stream.read_u8().await?);
        }
        let header = String::from_utf8_lossy(&header);
        let status = header.lines().next().unwrap_or_default();
        match status.split_whitespace().nth(1).map(str::parse) {
            Some(Ok(200..=299_u16)) => Ok(()),
            _ => Err(IoError::other(format!("it answered {status:?}"))),
        }
    }
}

/// RFC 1928 sections 4 to 6.
async fn socks_connect(stream: &mut impl Duplex, host: &str, port: u16) -> io::Result<()> {
    let (kind, address) = match host.parse() {
        Ok(IpAddr::V4(address)) => (1, address.octets().to_vec()),
        Ok(IpAddr::V6(address)) => (4, address.octets().to_vec()),
        Err(_) => (3, counted(host.as_bytes())?),
    };
    stream.write_all(&[&[5, 1, 0, kind], &address[..], &port.to_be_bytes()].concat()).await?;
    let address_bytes = match read_array(stream).await? {
        [_, 0, _, 1] => 4,
        [_, 0, _, 4] => 16,
        [_, 0, _, _] => stream.read_u8().await?.into(),
        [_, 2, ..] => return Err(IoError::other("its rules forbid the connection")),
        [_, 3 | 4, ..] => return Err(IoError::other("it cannot reach the host")),
        [_, 5, ..] => return Err(IoError::other("the host refused the connection")),
        [_, code, ..] => return Err(IoError::other(format!("it failed with SOCKS code {code}"))),
    };
    stream.read_exact(&mut vec![0; address_bytes + 2]).await.map(drop)
}

async fn read_array<const N: usize>(stream: &mut impl Duplex) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).await?;
    Ok(bytes)
}

fn counted(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let count = u8::try_from(bytes.len())
        .map_err(|_| IoError::other("SOCKS takes names and passwords of up to 255 bytes"))?;
    Ok([&[count], bytes].concat())
}

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but the SSH inside has its own"
)]
fn tls() -> io::Result<TlsConnector> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = rustls::ClientConfig::builder_with_provider(provider);
    let builder = builder.with_safe_default_protocol_versions().map_err(IoError::other)?;
    let config = builder.with_root_certificates(roots).with_no_client_auth();
    Ok(Arc::new(config).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls() {
        let read = |url| {
            Proxy::parse(url).ok().map(|proxy| (proxy.protocol, proxy.to_string(), proxy.login))
        };
        assert_eq!(read("HTTP://gate/"), Some((Protocol::Http, "gate:80".into(), None)));
        assert_eq!(read("https://[::1]"), Some((Protocol::Https, "[::1]:443".into(), None)));
        let login = Some((b"me".to_vec(), b"p@:s/".to_vec()));
        assert_eq!(
            read("socks5://me:p@:s%2F@gate:9"),
            Some((Protocol::Socks, "gate:9".into(), login))
        );
        assert_eq!(
            ["gate:9", "ftp://gate", "http://", "http://gate:x", "http://gate/path"].map(read),
            [const { None }; 5]
        );
    }
}
