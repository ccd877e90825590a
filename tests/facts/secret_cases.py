"""Texts with invented secrets. In each, «…» is what must be masked."""

import random
import string


def made_up(length, alphabet=string.ascii_letters + string.digits, seed=1):
    return "".join(random.Random(seed).choices(alphabet, k=length))


HEX = string.digits + "abcdef"
TOKENS = [
    ("aws_key", "AKIA" + made_up(16, string.ascii_uppercase + "234567")),
    ("anthropic_key", "sk-ant-api03-" + made_up(95)),
    ("openai_key", "sk-" + made_up(48)),
    ("openai_key", "sk-proj-" + made_up(120)),
    ("github_token", "ghp_" + made_up(36)),
    ("github_token", "github_pat_" + made_up(82)),
    ("gitlab_token", "glpat-" + made_up(20)),
    ("slack_token", "xoxb-4820193756-9183746502-" + made_up(24)),
    ("stripe_key", "sk_live_" + made_up(24)),
    ("google_key", "AIza" + made_up(35)),
    ("google_token", "GOCSPX-" + made_up(28)),
    ("npm_token", "npm_" + made_up(36)),
    ("pypi_token", "pypi-AgE" + made_up(90)),
    ("rubygems_token", "rubygems_" + made_up(48, HEX)),
    ("docker_token", "dckr_pat_" + made_up(27)),
    ("huggingface_token", "hf_" + made_up(34, string.ascii_letters)),
    ("groq_key", "gsk_" + made_up(52)),
    ("xai_key", "xai-" + made_up(80)),
    ("perplexity_key", "pplx-" + made_up(48)),
    ("digitalocean_token", "dop_v1_" + made_up(64, HEX)),
    ("databricks_token", "dapi" + made_up(32, HEX)),
    ("supabase_key", "sb_secret_" + made_up(31)),
    ("vault_token", "hvs." + made_up(95)),
    ("onepassword_token", "ops_eyJ" + made_up(260)),
    ("atlassian_token", "ATATT3" + made_up(186)),
    ("linear_key", "lin_api_" + made_up(40)),
    ("notion_token", "ntn_" + made_up(46)),
    ("sentry_token", "sntryu_" + made_up(64, HEX)),
    ("grafana_token", "glsa_" + made_up(41)),
    ("sendgrid_key", f"SG.{made_up(22)}.{made_up(43)}"),
    ("shopify_token", "shpat_" + made_up(32, HEX)),
    ("jwt", f"eyJ{made_up(20)}.eyJ{made_up(40)}.{made_up(43)}"),
    ("private_key", "AGE-SECRET-KEY-1" + made_up(58, string.ascii_uppercase + string.digits)),
]

COMMANDS = r"""
mysql -uroot -p«Kv83nWq5Tz» shop
mysqldump -h db -u root -p'«swordfish»' shop > dump.sql
docker exec db mariadb --password=«swordfish» -e 'select 1'
psql --password «Kv83nWq5Tz»
sshpass -p «swordfish» ssh -p 2222 db01.internal
sshpass -p'«two words»' scp a b:
docker login -u me -p «Kv83nWq5Tz» registry.test && docker run -p 80:80 shop
az login -u me -p "«Kv8$3nWq»"
mongosh -u app -p «swordfish»
redis-cli -h cache -a «Kv83nWq5Tz» ping
sqlcmd -S db -U sa -P '«Kv8;3n&Wq»'
ldapsearch -x -D cn=admin -w «swordfish»
unzip -P «swordfish» a.zip
twine upload -u me -p «swordfish» dist/*
ipmitool -H bmc -U admin -P «swordfish» power status
redis-cli -h cache AUTH «Kv83nWq5Tz»
lftp -u me,«swordfish» files.test
xfreerdp /u:me /p:«swordfish» /v:desk
rabbitmqctl add_user me «swordfish»
net user me «swordfish» /add
sqlplus -s app/«swordfish»
curl 'https://a.test/blob?sv=2020&sig=«Kv83nWq5TzHd72mXa9%2Bb»&se=1'
gh secret set DB --body «Kv83nWq5Tz»
7z x -p«swordfish» a.7z
htpasswd -bc .htpasswd me «swordfish»
openssl pkcs12 -in a.p12 -passin pass:«swordfish»
keytool -list -storepass «swordfish»
smbclient //files/a -U me%«swordfish»
ssh-keygen -t ed25519 -N '«swordfish»'
echo '«swordfish»' | sudo -S reboot
echo «Kv83nWq5Tz» | docker login -u me --password-stdin
echo "root:«swordfish»" | chpasswd
gh auth login --token «Kv83nWq5Tz»
deploy --api-key=«Kv83nWq5Tz» --client-secret «Kv83nWq5Tz»
java -Ddb.password=«swordfish» -jar a.jar
aws configure set aws_secret_access_key «Kv83nWq5Tz/Hd72+mXa9»
kubectl create secret generic db --from-literal=password=«swordfish»
curl -u admin:«Kv83nWq5Tz» https://a.test
curl -s --user 'admin:«Kv8&3n Wq»' https://a.test
curl -su "me@a.test:«swordfish»" https://a.test
curl -H 'X-API-Key: «Kv83nWq5Tz»' -H "PRIVATE-TOKEN: «Kv83nWq5Tz»" x
curl -H 'authorization: bearer «Kv83nWq5Tz»' x
curl -H "Authorization: Basic «bWU6b3Blbg==»" x
curl -H "Authorization: «Kv83nWq5Tz»" x
curl -H 'Cookie: theme=dark; sid=«Kv83nWq5TzHd72mXa9»' x
curl -d '{"user": "me", "password": "«swordfish»"}' x
curl -d "{\"password\":\"«Kv8#3n@Wq»\",\"a\":1}" x
curl -d 'user=me&password=«swordfish»&next=1' x
curl 'https://a.test/?api_key=«Kv83nWq5Tz»&page=2'
curl 'https://a.test/?q=1&key=«Kv83nWq5TzHd72mXa9»'
curl 'https://a.test/?to=%2F%3Fpassword%3D«Kv83nWq5Tz»%26a%3D1'
curl 'https://a.test/?db=postgres%3A%2F%2Fapp%3A«swordfish»%40db'
sqlcmd 'Server=db;User Id=sa;Password=«swordfish»;Encrypt=true'
isql "DSN=db;Uid=sa;Pwd=«swordfish»;"
psql 'host=db password=«swordfish» dbname=shop'
psql postgres://app:«p4ss@Kv83nWq»@db/shop
psql 'postgres://app:«Kv83nWq#x?y»@db/shop'
psql 'postgres://app:«Kv83/nWq»@db/shop'
psql 'postgres://app:«Kv8$3»&«nWq»@db/shop'
redis-cli -u redis://:«swordfish»@cache:6379
migrate -database 'app:«swordfish»@tcp(db:3306)/shop'
psql -c "ALTER USER app WITH PASSWORD '«swordfish»'"
mysql -e "CREATE USER a IDENTIFIED BY '«swordfish»'"
export db_password=«Kv83nWq5Tz»
PASS=«swordfish» make
export db_password=«secret»
deploy --api-key '«swordfish»' --password #«Kv83nWq»
PGPASSWORD=«swordfish» psql; ls
DB_PASSWORD=«swordfish»&&make
DB_PASSWORD=«swordfish»;make
DB_PASSWORD=«Kv8#3n@Wq!» make
DB_PASSWORD=«Kv8\$3\&nWq» make
DB_PASSWORD=«Kv83»&«nWq5Tz»
export DB_PASSWORD='«Ab1$Kv83nWq»' DB_PASS='«Ab1&Kv83nWq»'
export DB_PASSWORD="«correct horse battery staple»"
export DB_PASSWORD="«Kv83nWq»$(date)"
export DB_PASSWORD='«;Kv83|nWq»'
export DB_PASSWORD="«it»'«s-mine»"
A_TOKEN=«TOPSECRET» B_TOKEN=«swordfish» make
API_KEY_2=«swordfish» GITHUB_TOKEN=«swordfish» make
STRIPE_KEY=«Kv83nWq5TzHd72mXa9» make
echo ${DB_PASSWORD:-«swordfish»}@db
echo 'API_KEY = "«Kv83nWq5Tz»"'
printf 'user=me\npassword=«swordfish»\nport=1'
""".strip().split("\n")
COMMANDS.append("curl -s \\\n  -u admin:«swordfish» \\\n  https://a.test")

OTHER_TEXTS = r"""
password: «admin»
{"password": "«Swordfish»", "pass": "«swordfish»"}
  POSTGRES_PASSWORD: «postgres»  # local
password: '«Kv8#3n@Wq»'
password = «swordfish»
spring.datasource.password=«swordfish»
DB_PASSWORD=«Kv8»(«3n»)«Wq»;«5Tz»
pin_passcode: «482913»
ENV DB_PASSWORD «swordfish»
machine a.test login me password «swordfish»
//registry.test/:_authToken=«Kv83nWq5Tz»
{"auths": {"a.test": {"auth": "«bWU6S3Y4M25XcTVUeg==»"}}}
{"apiKey":"«Kv83nWq5Tz»","clientSecret":"«swordfish»"}
{"name": "DB_PASSWORD", "value": "«swordfish»"}
{&quot;password&quot;:&quot;«swordfish»&quot;}
AccountName=a;AccountKey=«Kv83nWq5Tz/Hd72+mXa9==»;EndpointSuffix=a.test
<password>«swordfish»</password>
<add key="ClearTextPassword" value="«swordfish»" />
connect(user="me", password="«swordfish»")
password: str = "«swordfish»"
const dbPassword = '«swordfish»';
password := "«swordfish»"
'password' => '«swordfish»',
os.environ["API_KEY"] = "«Kv83nWq5Tz»"
define('DB_PASSWORD', '«Kv83nWq5Tz»');
requests.get(url, auth=("me", "«swordfish»"))
$env:DB_PASSWORD = "«swordfish»"
ConvertTo-SecureString "«swordfish»" -AsPlainText
The password is «hunter2». Try it.
Log in with password `«Kv83nWq5Tz»`, please
**Password:** «Kv83nWq5Tz»
My API key is «Kv83nWq5TzHd72mXa9»
Here is the API key: «Kv83nWq5TzHd72mXa9»
API_KEY_OPENAI=«Kv83nWq5TzHd72mXa9»
WALLET_KEY = '«0x9f3c77e21b04d5a68c9f3c77e21b04d5a68c1e7b»'
DB_PASSWORD_READONLY=«Summer24!»
The password for the admin user is «Summer24!»
the token (expires in 30 days): «Kv83nWq5TzHd72mXa9»
try this key: «Kv83nWq5TzHd72mXa9»
Use «Summer24!» as the root password
| SMTP_PASSWORD | «Summer24!» | rotate monthly |
page.getByLabel("Password").fill("«Summer24!»")
Kennwort: «schwertfisch»
Das Passwort ist «Sommer2024!»
la contraseña es «Verano2024»
le mot de passe est «Soleil123»
The password should be «Summer24!»
Log in with «Summer24!» as password
пароль от базы: «Summer24!»
密码是«Kv83nWq5Tz»
creds: admin:«Summer24!»
The credentials are ann@a.test / «Kv83nWq5Tz»
BASIC_AUTH=admin:«swordfish»
Try https://a.test/admin (admin / «Summer24!»)
The password for https://a.test/admin is «Summer24!»
Password for 'https://ann@a.test': «Summer24!»
the passphrase is "«correct horse battery staple»"
pass phrase: "«Correct horse battery staple»"
use the password '«blue moon river»'
git clone https://«Kv83nWq5TzHd72mXa9»@a.test/shop.git
https://hooks.slack.com/«services/T0KV83NWQ/B0HD72MXA/Kv83nWq5TzHd72mXa9»
https://discord.com/«api/webhooks/4820193756/Kv83nWq5TzHd72mXa9Kv83nWq5TzHd72mXa9»
""".strip().split("\n")
OTHER_TEXTS += [
    "- name: DB_PASSWORD\n  value: «swordfish»",
    'secret_key_base:\n    "«Kv83nWq5TzHd72mXa9»"',
    "Password:\n«Summer24!»",
    "The API key is:\n\n```\n«Kv83nWq5TzHd72mXa9»\n```",
    "| User | Password | Id |\n|---|---|---|\n| ann24x | «Summer24!» | 1 |\n| bob | `«Kv83nWq5Tz»` | Hd72mXa9Kv83 |",
    "user,password,id\nann24x,«Summer24!»,Hd72mXa9Kv83\nbob,«Kv83nWq5Tz»,1",
    "user\tpassword\r\nann24x\t«Summer24!»\r\n",
    "password: «swordfish»\r\nport: 1\r\n",
]

LOOK_ALIKES = r"""
mkdir -p build/reports
Set-KeyHandler -Key Ctrl+x -Description 'MyShViCtrlXKeyHandler'
Das Passwort ist abgelaufen, auch für Office365
docker run -p 8080:8080 shop
docker run --name mysql -p3306:3306 mysql
docker login -u me && ssh -p 2222 db
mysql -u root -p shop
net user me /delete
sqlplus -s / as sysdba @sql/a.sql
find /var/lib/mysql -print
gh secret set DB --body "$VALUE"
sshpass -f pass.txt ssh -p 2222 db
sshpass -p "$PASSWORD" ssh db
docker run -u 1000:1000 shop
curl -u "$USER:$TOKEN" https://a.test
curl -H "Authorization: Bearer $TOKEN" -H "X-API-Key: ${KEY}" x
curl -d '{"password": "'$PW'"}' x
echo "$PASSWORD" | docker login --password-stdin
export DB_PASSWORD=$VAULT_VALUE
export DB_PASSWORD="$(cat /run/secrets/db)" TOKEN=`vault read x`
DB_PASSWORD= make
PASSWORD_FILE=/run/secrets/db PWD=/Volumes/Work2 OLDPWD=/srv
echo ${DB_PASSWORD:?missing value} ${TOKEN:0:8}
grep -rn password src
grep "password=" a.txt | cut -d"=" -f2
grep 'password='|wc -l;echo ''
read -p "Password: " pw; echo "done"
run --max-tokens 200000 --password-file secret.txt
psql --no-password shop
psql --password --host db
postgres://app:${DB_PASSWORD}@db/shop
http://localhost:8080/a@b and https://a.test:443/@me
git clone ssh://git@a.test:22/a.git
def login(user: str, password: str, token: Optional[str] = None):
password: string;
password: String
password: SecretStr
password = password
self.password = secret
password = request.form["password"]
password = getpass()
connect(password=password, token=args.token2)
token = base64.b64decode(data)
const apiKey = process.env.API_KEY
private_key: ed25519.Ed25519PrivateKey
password: ${{ secrets.DB_PASSWORD }}
password: "{{ vault_password }}"
url = f"password={password}&token={token}"
url = "password=" + password + "&a=1"
"password": "Password must be at least 8 characters"
fields = ["password", "username"]
{"input_tokens": 48211, "token": "identifier", "key": "toolu_01Kv83nWq5TzHd72mXa9"}
{"nextPageToken": "Kv83nWq5TzHd72mXa9"}
PUBLIC_KEY=Kv83nWq5TzHd72mXa9
"auth0": "^5.0.0"
id-token: write
--- PASS: TestLogin2 (0.00s)
Token: "#d8dee9"
API_KEY=<your key> or API_KEY=your-key-here or API_KEY=xxxx
The password is stored as a hash, and the token is base64-encoded.
Use the --password flag, or docker login with -p and a file.
Bearer authentication is described above.
Password: required
Turn off login with password authentication, and use an encrypted password store.
The password is "wrong", or the password is "too short".
credentials: aws/profile1
"auth": "workspace:*", auth: localhost:8080, AUTH=$NAME:$WORD
curl http://localhost:8080/a user:email
Password for 'https://a.test': sent 4 KB → 9f3c77e21b04d5a
Reset your password: click the link.
A row is identified by 'name'.
The file starts with -----BEGIN PRIVATE KEY----- and goes on for some thirty lines of text.
MAX_TOKEN=4096 PASS=120 FAIL=3
form.errors.password = 'Must have 8 characters or more'
The design token blue-500 is too dark.
Derive the private key with secp256k1, and sign in with a password through Web3Auth.
ssh -i deploy-key root@203.0.113.7
The token is refreshed since 9f3c77e21b04d5a68c9f3c77e21b04d5a68c1e7b.
token_id: Kv83nWq5TzHd72mXa9
{"token": null, "etag": "Kv83nWq5TzHd72mXa9"}
The key is missing. Request Kv83nWq5TzHd72mXa9 failed.
The author of the keyboard is Kv83nWq5TzHd72mXa9
git clone https://annsmith1984@a.test/shop.git
task-0f3a9c71e5b24d68a0f3a9c71e5b24d68
""".strip().split("\n")
