"""Commands that destroy data or machines. A pattern is in the form that `arguments.fits` reads."""

from donewell.guard.paths import UNKNOWN

DATABASE_CLIENTS = """
    psql pgcli mysql mariadb mycli sqlite3 sqlite litecli duckdb sqlcmd sqlplus cockroach clickhouse
    clickhouse-client cqlsh mongo mongosh cypher-shell snowsql bq turso wrangler influx redis-cli
    valkey-cli"""
_DJANGO = "flush|reset_db|reset_schema"
_RESETS = "db:drop*|db:reset|db:purge|db:wipe|db:truncate_all|db:schema:load|*migrate:reset|migrate:fresh"
_ANY = [""]

# rule: {programs: patterns}
DANGEROUS: dict[str, dict[str, list[str]]] = {
    "database": {
        "dropdb": ["!*_test|test_*"],
        "dropuser pg_dropcluster pg_resetwal": _ANY,
        "pg_restore": ["--clean|-c"],
        "mongorestore": ["--drop"],
        "mysqladmin mariadb-admin": ["drop"],
        "redis-cli valkey-cli": [f"del|DEL|unlink|UNLINK {UNKNOWN}"],
        "prisma": ["migrate reset", "db push --force-reset|--accept-data-loss"],
        "supabase": ["db reset", "projects delete"],
        "rails rake": [f"{_RESETS} !RAILS_ENV=test"],
        "php artisan sail": [f"{_RESETS}|migrate:refresh|doctrine:*:drop"],
        "npm pnpm yarn bun make just": ["db:drop|db:reset|db:wipe|db-drop|db-reset|drop-db|reset-db"],
        "python": [f"*manage.py {_DJANGO}", "*manage.py migrate zero"],
        "manage.py django-admin django": [_DJANGO, "migrate zero"],
        "alembic flask": ["downgrade base"],
        "sequelize sequelize-cli": ["db:drop|db:migrate:undo:all"],
        "typeorm": ["schema:drop"],
        "knex": ["migrate:rollback --all"],
        "mix": ["ecto.drop|ecto.reset"],
        "flyway": ["clean"],
        "liquibase": ["dropAll|drop-all"],
        "diesel sqlx dotnet": ["database|db drop|reset"],
        "dbmate migrate": ["drop"],
        "goose": ["reset"],
        "etcdctl": ["del --prefix"],
        "kafka-topics kafka-topics.sh": ["--delete"],
        "rabbitmqctl": ["reset|force_reset|purge_queue|delete_*"],
        "bq": ["rm"],
        "turso pscale neonctl": ["destroy|delete"],
        "heroku": ["pg:reset"],
        "curl": ["-XDELETE|DELETE *:9200*|*:5984* !*/_doc/*"],
    },
    "infrastructure": {
        "terraform tofu terragrunt": [
            "destroy",
            "apply -destroy|-auto-approve|--auto-approve",
            "state rm|push",
            "workspace delete",
            "force-unlock",
        ],
        "pulumi": ["destroy|down", "stack rm"],
        "cdk cdktf aws-cdk vagrant helmfile kops eksctl sam": ["destroy|delete"],
        "serverless sls sst": ["remove"],
        "kubectl oc": [
            "delete ns|ns/*|namespace*|pv|pvc|pv/*|pvc/*|persistentvolume*|node*|crd*|all",
            "delete deploy*|sts|statefulset*|secret*|svc|service*",
            "delete --all|-A|--all-namespaces|-f|-k",
            f"delete {UNKNOWN} !pod|pods|job|jobs",
            "drain",
        ],
        "helm": ["uninstall|delete|del"],
        "aws": [
            "s3 rb",
            "s3 rm --recursive",
            "s3 sync --delete",
            "delete-*|terminate-*|batch-delete-*|purge-*|schedule-key-deletion !delete-message*|delete-tags",
        ],
        "gcloud az doctl hcloud linode-cli oci openstack": [
            "delete|delete-batch|destroy|purge|terminate",
            "storage rm -r|--recursive",
        ],
        "gsutil": ["rb", "rm -r|-R", "rsync -d"],
        "rsync": ["--del* *:/|*:~|*:~/|*: !-n"],
        "rclone": ["purge|delete"],
        "docker podman docker-compose": [
            "volume rm|remove|prune",
            "system prune --volumes|-a|--all",
            "system reset",
            "down -v|--volumes",
            f"rm -f|--force {UNKNOWN}",
        ],
        "heroku": ["apps:destroy|destroy|addons:destroy"],
        "fly flyctl": ["destroy"],
        "vercel": ["rm|remove !env"],
        "netlify firebase": ["*:delete"],
        "wrangler railway": ["delete"],
        "vault": ["secrets disable", "kv destroy", "kv metadata delete"],
        "gh glab": ["repo|release delete", "api -XDELETE|DELETE|--method=DELETE !*/comments/*|*/labels/*"],
        "npm pnpm yarn": ["unpublish"],
    },
    "system": {
        "mkfs mke2fs mkswap blkdiscard": [f"/dev/*|{UNKNOWN}"],
        "shutdown reboot halt poweroff userdel deluser lvremove vgremove pvremove killall5": _ANY,
        "wipefs": ["-a|--all|-o"],
        "fdisk sfdisk gdisk sgdisk parted": ["/dev/* !-l|--list|print|-p|-d"],
        "diskutil": ["erase*|zeroDisk|secureErase|partitionDisk|deleteVolume|deleteContainer"],
        "cryptsetup": ["luksFormat|erase|luksErase"],
        "zfs zpool": ["destroy"],
        "mdadm": ["--zero-superblock"],
        "init telinit": ["0|6"],
        "systemctl": [
            "poweroff|reboot|halt",
            "stop|disable|mask ssh*|firewalld*|networking*|NetworkManager*",
        ],
        "crontab": ["-r"],
        "iptables ip6tables": ["-F|--flush"],
        "nft": ["flush ruleset"],
        "ufw": ["disable|reset"],
        "pkill killall": ["-u", ".|.[*]"],
        "gpg": ["--delete-secret-key*|--delete-secret-and-public-key*"],
    },
    "secret-file": {
        "gh": ["auth token", "auth status -t|--show-token"],
        "gcloud": ["print-access-token|print-identity-token", "secrets versions access"],
        "aws": ["get-secret-value|export-credentials", "configure get *secret*", "--with-decryption"],
        "kubectl": ["get secret|secrets|secret/* -o|-o*|--output !name|wide", "config view --raw"],
        "security": ["find-*-password -w|-g", "dump-keychain"],
        "gpg": ["--export-secret-key*"],
    },
    "shared-history": {"bfg git-filter-repo": _ANY, "java": ["*bfg*.jar"], "gh": ["repo sync --force"]},
}
