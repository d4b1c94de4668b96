"""What makes a change risky, and how each risk shows in an ask and in code. One row a risk."""

from typing import NamedTuple

from donewell.gate.tiers import Signal


class Risk(NamedTuple):
    name: str
    ask: str  # whole words, in lower case
    names: str = ""  # whole words of identifiers, in lower case: `checkPassword` is "check password"
    code: str = ""  # a line, with its strings emptied
    text: str = ""  # a line, with its strings
    strings: str = ""  # the text of a string
    imports: str = ""  # the name of an imported package
    paths: str = ""  # a source file in which any change of behaviour counts
    tier: int = 2
    is_trigger: bool = True  # whether it calls for a security review
    counts_when_removed: bool = False

    def signal(self, where: str) -> Signal:
        return Signal(self.tier, f"{self.name} {where}", self.name if self.is_trigger else None)


AUTHENTICATION = Risk(
    "authentication",
    ask=r"auth[nz]?|(?:un)?authenticat\w+|(?:un)?authori[sz]\w+|log-?(?:in|out)s?"
    r"|(?:users?|to|can|cannot|can't) log (?:in|out)"
    r"|sign[- ]?(?:in|up|on)|passwords?|passkeys?|oauth2?|oidc|saml|sso|jwts?|2fa|mfa|two-factor|csrf|rbac"
    r"|credentials"
    r"|access control|(?:user|admin|role) permissions?|permission checks?|api keys?"
    r"|session (?:cookie|expiry|timeout)s?"
    r"|(?:access|refresh|bearer|session|api) tokens?",
    names=r"auth[nz]?|(?:un)?authenticat\w+|authori[sz]\w+|log(?:in|out)|sign ?(?:in|up)|passwords?|passwd"
    r"|oauth2?|oidc"
    r"|saml|jwt|csrf|totp|bcrypt|argon2|(?:access|refresh|bearer|session) token|is (?:admin|superuser|staff)"
    r"|(?:has|check|requires?) (?:permissions?|perms?|role|admin)|permission (?:required|classes)",
    strings=r"^(?:Authorization|WWW-Authenticate)$|^Bearer ",
    imports=r"jwt|jsonwebtoken|jose|passlib|bcrypt(?:js)?|passport|next-auth|authlib",
    paths=r"auth[nz]?|authentication|authorization|login|oauth2?|permissions",
    counts_when_removed=True,
)
SECURITY = Risk(
    "security",
    ask=r"xss|ssrf|xxe|cross-site|(?:path|directory) traversal|open redirects?|clickjacking|cve-\d+-\d+"
    r"|vulnerabilit(?:y|ies)|security (?:hole|flaw|bug|issue|fix|header)e?s?|privilege escalation"
    r"|(?:en|de)crypt(?:s|ed|ing|ion)?|cors|content security policy",
)
MONEY = Risk(
    "money",
    ask=r"payments?|billing|invoic\w+|refund\w*|payouts?|stripe|paypal|credit cards?|payroll|money|pricing"
    r"|sales tax|vat"
    r"|checkout (?:flow|page|form|total)|charg\w+ (?:the |a )?(?:customer|user|card)s?"
    r"|(?:over|double-?)charg\w+",
    names=r"payments?|billing|invoices?|refund\w*|payouts?|stripe|paypal|braintree|payroll"
    r"|(?:credit|debit) card"
    r"|charge (?:card|customer|user)|(?:create|capture) charge|transfer (?:funds|money)|account balance",
    imports=r"stripe|@stripe/.*|braintree|paypal\w*|@paypal/.*|adyen",
    paths=r"payments?|billing|invoices?|refunds?|payouts?",
)
PERSONAL_DATA = Risk(
    "personal data",
    ask=r"personal (?:data|information|details)|pii|gdpr|hipaa|ssns?|social security|dates? of birth"
    r"|birth ?dates?"
    r"|(?:home|postal|email) address(?:es)?|phone numbers?|passport numbers?"
    r"|(?:medical|health|patient) (?:record|data)s?",
    names=r"ssn|social security|date of birth|birth ?date|dob|passport (?:number|no)|national id|tax id|iban"
    r"|pii|gdpr"
    r"|(?:home|street|postal) address|phone number|(?:medical|health|patient) records?|personal data",
    strings=r"^(?:ssn|date_of_birth|dateOfBirth|passport_number|phone_number)$",
)
UPLOADS = Risk(
    "uploads",
    ask=r"upload(?:s|ed|ing|er)?(?![- ](?:artifact|coverage))|multipart|file attachments?",
    names=r"upload(?:s|ed|er)?|multer|form file|multipart form",
    code=r"\breq(?:uest)?\.(?:files|FILES)\b",
    strings=r"multipart/form-data",
    imports=r"multer|busboy|formidable|mime/multipart",
    paths=r"uploads?",
)
RAW_SQL = Risk(
    "raw SQL",
    ask=r"raw (?:sql|quer(?:y|ies))|sql (?:quer(?:y|ies)|statements?|injection)|(?:in|with|using) sql",
    code=r"\b(?:cursor|cur|conn|connection|db)(?:\(\))?\.execute(?:many|script)?\("
    r"(?!(?:select|insert|update|delete)\()"
    r"|\.objects\.raw\(|\bRawSQL\(|\$(?:query|execute)Raw|\b(?:knex|db)\.[Rr]aw\(",
    strings=r"\b(?:SELECT\s[\s\S]{1,500}?\sFROM|INSERT\s+(?:OR \w+ )?INTO|UPDATE\s+\S+\s+SET|DELETE\s+FROM"
    r"|CREATE\s+TABLE)\b"
    r"|\bWHERE\s+[\w.]+\s*(?:=|LIKE\b|IN\b)|\bORDER BY\s"
    r"|(?i:^\s*(?:select\s+(?:\*|count\(\S+|[\w.]+(?:,\s*[\w.]+)+)\s+from\s"
    r"|select\s+\S+\s+from\s+\S+\s+where\s"
    r"|insert\s+into\s+\S+\s*(?:\(|values)|update\s+\S+\s+set\s+\w+\s*=|delete\s+from\s+\S+\s+where\s))",
)
SHELL = Risk(
    "shell execution",
    ask=r"shell(?:s|ing)? out|shell (?:commands?|execution|injection)|subprocess(?:es)?"
    r"|child[ _]process(?:es)?|os\.system"
    r"|(?:run|execute|spawn)\w* (?:an? )?(?:external|system|arbitrary) (?:command|program|process)\w*"
    r"|command injection",
    code=r"\bsubprocess\.(?:run|call|check_call|check_output|Popen|get\w*output)\("
    r"|\bos\.(?:system|popen|exec\w+|spawn\w+)\("
    r"|\bshell\s*[=:]\s*[Tt]rue|\bcreate_subprocess_\w+\(|\b(?:exec|spawn|execFile)Sync\("
    r"|\bchild_?[pP]rocess\.\w+\("
    r"|\bexec\.Command(?:Context)?\(|\bprocess::Command\b|\bshell_exec\(|\bProcessBuilder\("
    r"|(?<![\w.])Popen\(",
    imports=r"subprocess|child_process|execa|shelljs|os/exec|pexpect",
)
LLM = Risk(
    "LLM integration",
    ask=r"llms?(?!\.txt)|openai|anthropic|chatgpt|gpt-?[3-6](?!\d)\w*|(?:claude|gemini) (?:api|model)"
    r"|(?:call|use|using|ask) (?:claude|gemini) to"
    r"|language models?|langchain|ollama|system prompts?|chatbot"
    r"|ai[- ](?:generated|powered|assistant|summar\w+)",
    names=r"llms?|open ?ai|anthropic|langchain|litellm|ollama|chat completions?|system prompt",
    strings=r"api\.(?:openai|anthropic)\.com|^(?:gpt-\d|claude-(?:\d|opus|sonnet|haiku)|gemini-\d)",
    imports=r"openai|anthropic|@anthropic-ai/.*|@ai-sdk/.*|@?langchain.*|google\.gen(?:erative)?ai"
    r"|@google/gen.*|mistralai",
)
EXTERNAL_APIS = Risk(
    "external APIs",
    ask=r"(?:external|third[- ]party|remote|partner) (?:\w+ )?(?:api|service)s?|webhooks?|twilio|sendgrid"
    r"|(?:call|query|fetch|pull|sync|post|send)\w* (?:[\w-]+ ){0,4}?the "
    r"(?!public|new|old|same|internal)\w+ api",
    code=r"\b(?:requests|httpx|axios|urllib3)\."
    r"(?:get|post|put|patch|delete|request|stream|(?:Async)?Client|Session|PoolManager)\("
    r"|\burlopen\(|\bClientSession\(|\bHTTPS?Connection\(|\bhttp\.(?:Get|Post|PostForm|NewRequest\w*)\("
    r"|\bhttps\.(?:get|request)\(|\b(?:reqwest|ureq)::|\bboto3\.(?:client|resource)\(|\bsmtplib\.SMTP",
    text=r"""\bfetch\(\s*['"`]https?://(?!localhost|127\.)""",
    strings=r"^https?://api\.|^https://[\w.-]+/(?:api|v\d)/",
    imports=r"twilio|sendgrid|@sendgrid/.*|slack_sdk|@slack/.*|@octokit/.*|@aws-sdk/.*",
)
NEW_DEPENDENCIES = Risk(
    "new dependencies",
    ask=r"(?:add|introduce|install|pull in)\w* (?:[\w@/`.-]+ ){0,4}(?:dependency|dependencies|library)"
    r"(?! injection| graph)"
    r"|new (?:dependency|dependencies|library)|(?:pip|npm) install [a-z@][\w/-]+"
    r"|(?:uv|cargo|pnpm|yarn|poetry) add \S+",
)
MIGRATIONS = Risk(
    "migrations",
    ask=r"(?:database|db|schema|data|sql|django|add a|write a|create a|new) migrations?(?! guide)|alembic"
    r"|migrat\w+ (?:[\w-]+ ){0,3}(?:database|db|schema|tables?|data|records|rows|users|accounts)"
    r"|(?:database|db) schema"
    r"|(?:add|drop|rename|remove|alter)\w* (?:[\w`-]+ ){0,3}column (?:to|from|in|on) (?:the )?"
    r"(?!html|report|results)[\w`]+ table"
    r"|(?:alter|drop) (?:the \w+ )?table",
    code=r"\bop\.(?:add|drop|alter|create)_(?:column|table)\(|\bmigrations\.[A-Z]\w+\("
    r"|\.schema\.(?:alter|drop|create)Table",
    strings=r"\b(?:ALTER|DROP)\s+TABLE\b|(?i:^\s*alter\s+table\s+\S+\s+(?:add|drop|rename|alter)\b)",
    paths=r"migrations|db/migrate|alembic/versions",
    tier=3,
)
EXISTING_DATA = Risk(
    "existing data",
    ask=r"backfill\w*|production (?:data|database)"
    r"|(?:convert|rewrite|update|delete|purge|re-?encrypt|anonymi[sz]e|dedup\w+|move)"
    r" (?:all |the |every )*(?:existing|stored|old|inactive) (?:\w+ )?"
    r"(?:data|records?|rows?|accounts?|users?|customers?|orders?)",
    names=r"backfill\w*",
    code=r"\.objects\.all\(\)\.(?:delete|update)\(|\.drop_all\(|\.dropDatabase\("
    r"|\.delete(?:Many|_many)\((?:\{\})?\)",
    strings=r"\bTRUNCATE\s+(?:TABLE\s+)?\w|\bDROP\s+DATABASE\b",
    tier=3,
    is_trigger=False,
)
ARCHITECTURE = Risk(
    "architecture",
    ask=r"re-?architect\w*|(?:new|change the|redesign the|rework the|event-driven|plugin) architecture"
    r"|microservices?"
    r"|(?:split|break up) the monolith"
    r"|rewrite (?:the |our )?(?:whole |entire )?(?:app|application|backend|frontend|project|service)"
    r"|restructure the (?:whole |entire )?(?:app|application|codebase|project)"
    r"|(?:switch|move|migrate|port)\w* (?:[\w-]+ ){0,6}to (?:postgres\w*|mysql|mongodb|graphql|kubernetes)",
    tier=3,
    is_trigger=False,
)
RELEASE = Risk(
    "release",
    ask=r"(?:cut|prepare|publish|ship|tag|make|do)(?: for)? (?:an? |the )?"
    r"(?:(?:new|next|major|minor|patch|v?\d[\w.]*) )?release"
    r"(?! (?:notes|build|script|workflow))|^release$|^(?:release|publish|tag|ship)(?: version)? v?\d+\.[\w.]*"
    r"|deploy\w* (?:\w+ ){0,3}to production"
    r"|publish (?:\S+ ){0,3}(?:to|on) (?:pypi|npm|crates\.io)|^bump (?:the )?version(?: to \S+| number)?$",
    tier=3,
    is_trigger=False,
)

RISKS = (
    *(AUTHENTICATION, MONEY, PERSONAL_DATA, UPLOADS, RAW_SQL, SHELL, LLM, EXTERNAL_APIS, NEW_DEPENDENCIES),
    *(SECURITY, MIGRATIONS, EXISTING_DATA, ARCHITECTURE, RELEASE),
)
