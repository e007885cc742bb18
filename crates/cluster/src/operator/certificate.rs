//! The serving certificate, and how its Secret holds it.
//!
//! Each certificate has a CA of its own, whose key is dropped once it has signed. So there is one kind of renewal,
//! and no key that could sign anything else.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use k8s_openapi::jiff::Timestamp;
use kube::api::ObjectMeta;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use time::OffsetDateTime;

const EXPIRY_ANNOTATION: &str = "plimsoll.dev/expires";
const HOST_ANNOTATION: &str = "plimsoll.dev/host";
const PEM_END: &str = "-----END CERTIFICATE-----\n";
/// For an API server whose clock is behind.
const BACKDATE: Duration = Duration::from_hours(1);
/// A replica may still serve the last certificate, or after two quick renewals the one before it.
const EARLIER_CAS: usize = 2;

#[expect(deprecated, reason = "the API client uses ring, and one crypto library is enough")]
pub(super) fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

pub(super) struct Certificate {
    /// Its own CA, and then the earlier ones.
    pub bundle: String,
    chain: String,
    key: String,
    host: String,
    pub expires: Timestamp,
}

impl Certificate {
    /// `trusted` is the bundle that the API server has now.
    pub(super) fn issue(host: &str, lifetime: Duration, trusted: &str) -> Result<Self, rcgen::Error> {
        let now = OffsetDateTime::now_utc();
        let params = |names: Vec<String>, common_name: String| {
            let mut params = CertificateParams::new(names)?;
            params.distinguished_name.push(DnType::CommonName, common_name);
            (params.not_before, params.not_after) = (now - BACKDATE, now + lifetime);
            Ok::<_, rcgen::Error>(params)
        };
        let new_key = || KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256);
        let mut authority = params(Vec::new(), format!("plimsoll-ca@{}", now.unix_timestamp_nanos()))?;
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, new_key()?)?;

        let (mut server, key) = (params(vec![host.into()], "plimsoll".into())?, new_key()?);
        server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        server.use_authority_key_identifier_extension = true;
        let earlier = trusted.split_inclusive(PEM_END).filter(|pem| pem.ends_with(PEM_END)).take(EARLIER_CAS);
        Ok(Self {
            bundle: earlier.fold(authority.pem(), |bundle, pem| bundle + pem),
            chain: server.signed_by(&key, &authority)?.pem(),
            key: key.serialize_pem(),
            host: host.into(),
            expires: Timestamp::from_second(server.not_after.unix_timestamp()).unwrap_or_default(),
        })
    }

    /// `None` if the Secret is empty or damaged.
    pub(super) fn from_secret(secret: &Secret) -> Option<Self> {
        let data = |key: &str| String::from_utf8(secret.data.as_ref()?.get(key)?.0.clone()).ok();
        let annotation = |key: &str| secret.metadata.annotations.as_ref()?.get(key);
        let certificate = Self {
            bundle: data("ca.crt").filter(|bundle| bundle.ends_with(PEM_END))?,
            chain: data("tls.crt")?,
            key: data("tls.key")?,
            host: annotation(HOST_ANNOTATION)?.clone(),
            expires: annotation(EXPIRY_ANNOTATION)?.parse().ok()?,
        };
        certificate.for_serving().map(|_| certificate)
    }

    pub(super) fn to_secret(&self, name: &str) -> Secret {
        let data = [("ca.crt", &self.bundle), ("tls.crt", &self.chain), ("tls.key", &self.key)];
        let annotations = [
            (HOST_ANNOTATION.into(), self.host.clone()),
            (EXPIRY_ANNOTATION.into(), self.expires.to_string()),
        ];
        Secret {
            metadata: ObjectMeta {
                name: Some(name.into()),
                annotations: Some(annotations.into()),
                ..ObjectMeta::default()
            },
            data: Some(data.map(|(key, pem)| (key.into(), ByteString(pem.clone().into()))).into()),
            ..Secret::default()
        }
    }

    pub(super) fn for_serving(&self) -> Option<Arc<CertifiedKey>> {
        let chain = CertificateDer::from_pem_slice(self.chain.as_bytes()).ok()?;
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes()).ok()?;
        CertifiedKey::from_der(vec![chain], key, &provider()).ok().map(Arc::new)
    }

    /// The CA that signed it.
    pub(super) fn authority(&self) -> &str {
        self.bundle.split_inclusive(PEM_END).next().unwrap_or_default()
    }

    /// It is renewed with a third of its life left.
    pub(super) fn is_due(&self, host: &str, lifetime: Duration, now: Timestamp) -> bool {
        self.host != host || self.expires.duration_since(now).as_secs_f64() < lifetime.as_secs_f64() / 3.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIFETIME: Duration = Duration::from_hours(3);

    #[test]
    fn a_renewal_keeps_the_last_two_authorities() {
        let mut all = vec![Certificate::issue("a.b.svc", LIFETIME, "").unwrap()];
        for last in 0..3 {
            all.push(Certificate::issue("a.b.svc", LIFETIME, &all[last].bundle).unwrap());
        }
        let kept: Vec<bool> =
            all.iter().map(|certificate| all[3].bundle.contains(certificate.authority())).collect();
        assert_eq!(kept, [false, true, true, true]);
    }

    #[test]
    fn it_is_due_when_old_or_for_another_host() {
        let issued = Certificate::issue("127.0.0.1", LIFETIME, "").unwrap();
        let certificate = Certificate::from_secret(&issued.to_secret("tls")).unwrap();
        let after = |minutes| Timestamp::now() + Duration::from_mins(minutes);
        assert!(!certificate.is_due("127.0.0.1", LIFETIME, after(119)));
        assert!(certificate.is_due("127.0.0.1", LIFETIME, after(121)));
        assert!(certificate.is_due("a.b.svc", LIFETIME, after(0)));
    }

    #[test]
    fn a_key_that_is_not_the_certificates_is_damage() {
        let [mut one, other] = ["a", "b"].map(|host| Certificate::issue(host, LIFETIME, "").unwrap());
        one.key = other.key;
        assert!(Certificate::from_secret(&one.to_secret("tls")).is_none());
    }
}
