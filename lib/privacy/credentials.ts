import { normalize } from "node:path/posix";

const PUBLIC = [
  /\.pub$/,
  /(^|\/)\.ssh\/(config|known_hosts[^/]*|authorized_keys2?)$/,
  /(^|\/)(ca|ca-(bundle|cert|certificates?|chain)|cacert|cert|chain|fullchain|dhparams?)\d*\.pem$/,
  /^\/(etc\/ssl\/certs|usr\/share\/ca-certificates)\/(?![^/]*(key|priv|\.p12|\.pfx))[^/]*$/,
  /(^|\/)pam\.d\/[^/]*$|^\/(usr\/)?s?bin\//,
  /(^|\/)\.env\.(example|sample|template|dist)$/,
];

const PRIVATE = [
  /(^|\/)(g?shadow|master\.passwd|opasswd|\.?htpasswd)$/,
  /(^|\/)(\.ssh|\.gnupg|\.password-store|\.aws|\.azure|\.config\/gcloud|\.config\/promptssh)\/./,
  /(^|\/)(run\/secrets|run\/credentials|ssl\/private|tls\/private|etc\/wireguard|system-connections)\/./,
  /(^|\/)(id_(rsa|dsa|ecdsa|ed25519)[^/]*|(ssh|dropbear)_[^/]*_key)$/,
  /\.(key|pem|p12|pfx|ppk|jks|keystore|keytab|kdbx|tfstate)$/,
  /(^|\/)\.(netrc|pgpass|my\.cnf|mylogin\.cnf|git-credentials|npmrc|pypirc|vault-token|s3cfg|smbcredentials)$/,
  /(^|\/)(\.docker\/config\.json|\.kube\/config|kubeconfig|kubernetes\/[^/]*\.conf|gh\/hosts\.yml|mysql\/debian\.cnf)$/,
  /(^|\/)(k3s\.yaml|rke2\.yaml|rclone\.conf|wp-config\.php)$/,
  /(^|\/)(\.env([._-][^/]*|rc)?|[^/]*\.env|\.?(credentials|secrets?)(\.(json|ya?ml|toml|ini|env|txt))?|[^/]*\.secrets|sasl_passwd)$/,
  /(^|\/)([^/]*[._-](secrets?|passwords?|passwd|pass|pwd?|creds?|credentials|token|psk|keyring)|passwords?|creds|token)(\.(txt|csv))?$/,
  /(^|\/)(\.(msmtprc|fetchmailrc|erlang\.cookie|google_authenticator|borg-passphrase|passwd-s3fs)|passwd\.client)$/,
  /(^|\/)(userlist\.txt|pam_radius_auth\.conf|(ntp|chrony)\.keys|openvpn\/([^/]*\/)?(auth|login|userpass)(\.\w+)?)$/,
  /(^|\/)\.\w*_history$/,
  /^\/proc\/.*\/(environ|mem)$/,
];

const BACKUP_SUFFIX = /([-~]|[._-](bak|old|new|orig|save|backup|copy|gz|dpkg-[a-z]+|rpm[a-z]+)\d*|[._-]\d+)$/;
/** As in `.bak-2031-05-06.gz`. */
const MOST_SUFFIXES = 8;

/** Whether a path names a file that exists to hold keys or passwords, or a backup of one. Links are not followed here. */
export function isCredentialFile(path: string): boolean {
  let name = normalize(path).toLowerCase();
  for (let suffixes = 0; suffixes < MOST_SUFFIXES; suffixes++) name = name.replace(BACKUP_SUFFIX, "");
  return PRIVATE.some((pattern) => pattern.test(name)) && !PUBLIC.some((pattern) => pattern.test(name));
}

/** The same for a word of a command, which may also name a directory of such files. */
export function namesCredentials(path: string): boolean {
  return isCredentialFile(path) || isCredentialFile(`${path}/any`);
}
