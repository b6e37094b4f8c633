//! TLS as kube sets it up, widened to the certificates that kubectl takes.

use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kube::Config;
use kube::client::ConfigExt;
use kube::config::AuthInfo;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use secrecy::ExposeSecret;

use crate::cluster::kubeconfig;

pub(super) fn configure(config: &Config) -> Result<ClientConfig, String> {
    let mut anonymous = config.clone();
    anonymous.auth_info = AuthInfo::default();
    // Plain HTTP must work on a machine that has no trust store.
    anonymous.root_cert = config.root_cert.clone().or_else(|| {
        (config.accept_invalid_certs || config.cluster_url.scheme_str() == Some("http"))
            .then(Vec::new)
    });
    let mut tls = anonymous
        .rustls_client_config()
        .map_err(|error| error.to_string())?;
    if let Some(authorities) = &config.root_cert
        && !config.accept_invalid_certs
        && config.root_cert_file.is_none()
    {
        let verifier = Authorities::new(authorities, &tls).map_err(|error| error.to_string())?;
        tls.dangerous().set_certificate_verifier(Arc::new(verifier));
    }
    if let Some(certified) = client_certificate(&config.auth_info, &tls)? {
        tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(certified));
    }
    Ok(tls)
}

/// The certificate is passed on unparsed: rustls refuses X.509 v1, which `openssl x509 -req` has long made.
fn client_certificate(auth: &AuthInfo, tls: &ClientConfig) -> Result<Option<CertifiedKey>, String> {
    let certificate_data = auth.client_certificate_data.as_deref();
    let Some(certificate) = pem(
        "client-certificate",
        certificate_data,
        &auth.client_certificate,
    )?
    else {
        return Ok(None);
    };
    let key_data = auth
        .client_key_data
        .as_ref()
        .map(ExposeSecret::expose_secret);
    let key = pem("client-key", key_data, &auth.client_key)?
        .ok_or("it has a client-certificate but no client-key")?;
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&certificate).collect();
    let chain = chain.ok().filter(|chain| !chain.is_empty());
    let chain = chain.ok_or("its client-certificate is no certificate in PEM")?;
    let key = PrivateKeyDer::from_pem_slice(&key)
        .map_err(|_| "its client-key is no unencrypted private key in PEM")?;
    let key = tls.crypto_provider().key_provider.load_private_key(key);
    let key = key.map_err(|error| format!("its client-key is unusable ({error})"))?;
    let certified = CertifiedKey::new(chain, key);
    match certified.keys_match() {
        Err(rustls::Error::InconsistentKeys(rustls::InconsistentKeys::KeyMismatch)) => {
            Err("its client-key does not belong to its client-certificate".into())
        }
        _ => Ok(Some(certified)),
    }
}

fn pem(field: &str, data: Option<&str>, file: &Option<String>) -> Result<Option<Vec<u8>>, String> {
    match (data, file) {
        (Some(data), _) => STANDARD
            .decode(data.split_whitespace().collect::<String>())
            .map(Some)
            .map_err(|_| format!("its {field}-data is not base64")),
        (None, Some(path)) => kubeconfig::read(Path::new(path))
            .map(|text| Some(text.into_bytes()))
            .map_err(|error| format!("its {field} {path} cannot be read: {error}")),
        (None, None) => Ok(None),
    }
}

/// The usual check, which also takes a self-signed server certificate that the kubeconfig names as the authority.
#[derive(Debug)]
struct Authorities {
    usual: Arc<WebPkiServerVerifier>,
    trusted: Vec<CertificateDer<'static>>,
}

impl Authorities {
    fn new(
        authorities: &[Vec<u8>],
        tls: &ClientConfig,
    ) -> Result<Self, rustls::client::VerifierBuilderError> {
        let trusted: Vec<_> = authorities
            .iter()
            .cloned()
            .map(CertificateDer::from)
            .collect();
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.clone());
        let usual = WebPkiServerVerifier::builder_with_provider(
            Arc::new(roots),
            tls.crypto_provider().clone(),
        )
        .build()?;
        Ok(Self { usual, trusted })
    }
}

impl ServerCertVerifier for Authorities {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        match self
            .usual
            .verify_server_cert(certificate, intermediates, name, ocsp, now)
        {
            // The dates are checked before this objection is raised, and the name after it.
            Err(error)
                if self.trusted.contains(certificate)
                    && error.to_string().contains("CaUsedAsEndEntity") =>
            {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.usual
            .verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.usual
            .verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}
