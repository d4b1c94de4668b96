"""Tells from a path alone whether a file holds secrets, or is something that a tool would make again."""

from donewell.guard.globs import matches_any
from donewell.guard.paths import UNKNOWN

_SECRET_NAMES = """
    .env .env.* .env-* .env_* .env[*]* *.env .envrc .dev.vars *.key *.pem *.p12 *.pfx *.p8 *.ppk *.jks
    *.keystore *.kdbx id_rsa* id_dsa* id_ecdsa* id_ed25519* .netrc _netrc .npmrc .pypirc .pgpass .my.cnf
    .git-credentials .htpasswd .vault-token .vault_pass* .s3cfg .boto kubeconfig *.kubeconfig *.tfstate
    *.tfstate.backup terraform.tfvars secret*.tfvars credentials.json .credentials.json credentials.toml
    credentials.yml credentials.yaml *_credentials.json *-credentials.json secrets.json secrets.yml
    secrets.yaml secrets.toml .secrets client_secret*.json service-account*.json service_account*.json
    serviceaccount*.json .bash_history .zsh_history"""
_SECRET_PLACES = """
    */.ssh */.ssh/* */.aws */.aws/credentials */.aws/sso/* */.gnupg */.gnupg/* */.kube */.kube/config
    */.docker/config.json */.config/gh */.config/gh/hosts.yml */.config/gcloud */.config/gcloud/*.db
    */.azure/*token* */.gem/credentials */.cargo/credentials */.codex/auth.json */.password-store*
    */library/keychains* /run/secrets/* /var/run/secrets/* /etc/shadow /etc/gshadow /etc/ssl/private*
    /etc/ssh/*_key /proc/*/environ */opencode/auth.json */.hermes/auth.json */.omp/agent/agent.db"""
_PUBLIC_NAMES = """
    *example* *sample* *template* *.dist *.defaults *.tpl *.schema *.pub *public* known_hosts* authorized_keys
    *cert.pem *chain.pem ca.pem *-ca.pem *bundle.pem *.md *.py *.js *.ts *.go *.rs"""
_SECRET_VARIABLES = ("TOKEN", "SECRET", "PASSWORD", "API_KEY", "ACCESS_KEY", "PRIVATE_KEY", "_PAT")
_REGENERABLE = """
    node_modules __pycache__ .venv venv dist build target out coverage htmlcov .next .nuxt .svelte-kit .turbo
    .parcel-cache .cache .tox .nox .gradle .hypothesis .*_cache *.egg-info .coverage .coverage.* coverage.xml
    .eslintcache *.tsbuildinfo test-results playwright-report tmp .tmp *.pyc *.o *.class *.log *.tmp *.bak
    *.orig *.rej *.swp *~ .DS_Store nohup.out"""


def looks_secret(path: str) -> bool:
    path = path.lower().rstrip("/").removesuffix(f"/{UNKNOWN}")
    name = path.rpartition("/")[2]
    if not matches_any(_SECRET_NAMES, name) and not matches_any(_SECRET_PLACES, path):
        return False
    return not matches_any(_PUBLIC_NAMES, name) and not matches_any("*/.ssh/config */.github/*", path)


def is_regenerable(path: str) -> bool:
    """For a path that git does not track, from the project's root."""
    return any(matches_any(_REGENERABLE, name) for name in path.split("/"))


def names_a_secret(variable: str) -> bool:
    return "SECRET_" in variable or variable.endswith(_SECRET_VARIABLES)
