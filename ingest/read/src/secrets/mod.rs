//! Keeps keys, tokens and passwords out of the index, which would hand them to every agent.

mod fields;
mod find;
mod remove;
mod values;

use std::path::Path;

use encoding_rs::UTF_8;
pub(crate) use fields::without_passwords;
pub(crate) use remove::{from_contents, from_symbols};
pub use remove::{tells_of_secrets, without_secrets};

use crate::pattern;

/// Raised whenever more is taken for a secret, so that unchanged files are read again.
pub const SECRETS_VERSION: u32 = 1;

/// What stands in a secret's place.
pub const SECRET_MARK: &str = "[secret removed]";

/// Why the file is likely one of credentials, by its name or its content. With no `bytes`, the name alone is judged.
///
/// The reason never quotes the secret.
pub fn likely_secret(path: &Path, bytes: &[u8]) -> Option<String> {
    if has_secret_name(path) {
        return Some("files of its name hold keys or passwords".into());
    }
    let text = UTF_8.decode(bytes).0;
    let secret = find::secrets(&text).into_iter().find(|secret| secret.what != find::PLAIN_PASSWORD)?;
    Some(format!("line {} seems to hold {}", secret.line(&text), secret.what))
}

/// The line of the first secret in a text, and what it is, such as "a private key".
pub fn first_secret(text: &str) -> Option<(usize, &'static str)> {
    find::secrets(text).first().map(|secret| (secret.line(text), secret.what))
}

/// Whether a field of this name holds a secret if it has this value.
pub fn is_secret_field(name: &str, value: &str) -> bool {
    values::is_secret_field(name, value) || first_secret(value).is_some()
}

fn has_secret_name(path: &Path) -> bool {
    let path = path.to_string_lossy().to_lowercase().replace('\\', "/");
    let is_template = pattern!(r"[._-](?:example|sample|template|tmpl|dist|defaults?)(?:\.\w+)?$").is_match(&path);
    let secret = pattern!(
        r"(?x) (?:^|/) (?: \.env(?:[._-][^/]*|rc)? | [._]netrc | \.(?:pgpass|htpasswd|pypirc|git-credentials|s3cfg|boto|vault-token|dockercfg|my\.cnf)
            | id_(?:rsa|dsa|ecdsa|ed25519)[\w-]* | kubeconfig | \.kube/config | \.docker/config\.json
            | \.?(?:secrets?|credentials|passwords?) (?:\.(?:[\w-]+\.)?(?:json|ya?ml|toml|ini|cfg|conf|properties|xml|txt|csv))?
            | (?:client_secret|service[-_]account)[^/]*\.json ) $
          | \.(?: env | pem | key | p8 | p12 | pfx | ppk | jks | keystore | keytab | kdbx | tfvars | tfstate(?:\.backup)? | ovpn | secrets? ) $"
    );
    secret.is_match(&path) && !is_template
}
