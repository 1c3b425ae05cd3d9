# shellcheck shell=bash
# shellcheck disable=SC2016 # the files that these tests write hold variables
# The registries that `yard init` finds, in the repo and in the user's own settings.
# Starts no VM.

# The real package managers would name the real registries, so these tests have their own.
TOOLS=(npm pnpm yarn yarnpkg pip pip3 python3 uv cargo go mvn ruby)

# Enters a new repo, as a user with a new home and no package manager that answers.
fresh() {
    local tool
    project "repo$BASHPID$RANDOM"
    export HOME=$PWD.home
    mkdir -p "$HOME/bin"
    for tool in "${TOOLS[@]}"; do ln -s /bin/false "$HOME/bin/$tool"; done
    PATH=$HOME/bin:$PATH
}

# write PATH TEXT, in which \n ends a line.
write() {
    mkdir -p "$(dirname "$1")"
    printf '%b\n' "$2" >"$1"
}

# tool_says NAME TEXT
tool_says() {
    rm "$HOME/bin/$1"
    printf '#!/bin/sh\ncat <<"END"\n%b\nEND\n' "$2" >"$HOME/bin/$1"
    chmod +x "$HOME/bin/$1"
}

proposal() { yard init --dry-run "$@"; }

# The entries of the proposed lists of hosts, but for the guest image's own mirror.
entries() { sed '/^share:/,/^[a-z]/d' | grep -v -e 'Debian mirror' -e mmdebstrap | sed -n 's/^    - "\?\([^" ]*\).*/\1/p' | sort | xargs; }
proposed() { proposal --offline | entries; }

# A row is FILE|CONTENT|ENTRIES.
REPO_FILES='
package-lock.json|{"packages": {"node_modules/a": {\n"resolved": "https://npm.test/a/-/a-1.tgz",\n"funding": {"url": "https://donate.test"}}}}|npm.test
web/package-lock.json|{"packages":{"a":{"resolved":"git+ssh://git@forge.test/a.git#1"},"b":{"resolved":"https://npm.test:8443/b.tgz"}}}|forge.test:22 npm.test:8443
package.json|{"homepage": "https://home.test", "dependencies": {"a": "https://files.test/a.tgz"}}|files.test
.npmrc|; registry=https://old.test\nregistry = https://npm.test/\n@us:registry=https://scope.test/|npm.test scope.test
pnpm-lock.yaml|packages:\n  a@1:\n    resolution: {integrity: sha512-a, tarball: https://pnpm.test/a.tgz}|pnpm.test
pnpm-workspace.yaml|registries:\n  default: https://pnpm.test/|pnpm.test
yarn.lock|a@^1:\n  version "1"\n  resolved "https://yarn.test/a/-/a-1.tgz#0"|yarn.test
.yarnrc|registry "https://yarn.test"|yarn.test
.yarnrc.yml|npmRegistryServer: "https://yarn.test"\nnpmScopes:\n  us:\n    npmRegistryServer: https://scope.test|scope.test yarn.test
requirements-dev.txt|-i https://pip.test/simple\n--extra-index-url=https://extra.test/simple\n# see https://docs.test\na @ https://files.test/a.whl|extra.test files.test pip.test
pyproject.toml|[project.urls]\nhome = "https://home.test"\n[[tool.uv.index]]\nurl = "https://uv.test/simple"|uv.test
uv.lock|[[package]]\nsource = { registry = "https://uv.test/simple" }\nsdist = { url = "https://files.test/a.tar.gz" }|files.test uv.test
poetry.lock|[package.source]\ntype = "legacy"\nurl = "https://pip.test/simple"|pip.test
Cargo.lock|[[package]]\nsource = "sparse+https://cargo.test/index/"\n[[package]]\nsource = "git+https://forge.test/a#1"|cargo.test forge.test
.cargo/config.toml|[source.crates-io]\nreplace-with = "m"\n[source.m]\nregistry = "sparse+https://cargo.test/"|cargo.test
pom.xml|<project xmlns="http://schema.test/4"><url>https://home.test</url><repositories><repository><url>https://maven.test/r</url></repository></repositories></project>|maven.test
.mvn/wrapper/maven-wrapper.properties|distributionUrl=https://maven.test/m.zip|maven.test
Gemfile|source "https://gems.test"\ngem "a", git: "https://forge.test/a.git"|forge.test gems.test
Gemfile.lock|GEM\n  remote: https://gems.test/\n  specs:|gems.test
docker/sources.list|deb [arch=amd64] http://apt.test/debian stable main\n# deb http://old.test/ stable main|apt.test
docker/vendor.sources|Types: deb\nURIs: https://apt.test/repo|apt.test
compose.yaml|services:\n  a: {image: "postgres:17"}\n  b: {image: images.test:5000/b}\n  c: {image: built.test/c, build: .}\n  d: {image: "${FROM:-other.test}/d"}|@dockerhub images.test:5000 other.test
Dockerfile|ARG BASE=images.test/a\nFROM --platform=linux/amd64 $BASE AS one\nFROM one\nCOPY --from=other.test/b /b /b\nRUN true \\\n && curl https://files.test/x|files.test images.test other.test
Dockerfile|ARG H=files.test\nENV DL=https://other.test/dl\nADD https://${H}/x /x\nRUN curl $DL/a https://$UNSET/b\nENV DL=https://later.test\nRUN <<END\ncurl $DL\nEND|files.test later.test other.test
pom.xml|<project><properties><nexus.host>maven.test</nexus.host><nexus-url>https://${nexus.host}:8081</nexus-url></properties><pluginRepositories><pluginRepository><url>${nexus-url}/r</url></pluginRepository></pluginRepositories></project>|maven.test:8081
requirements.in|-i https://pip.test/simple|pip.test
a.sources|URIs: https://old.test\n# off\nEnabled: no\n\nEnabled: yes\nURIs: https://apt.test|apt.test
Containerfile|FROM scratch\nFROM ghcr.io/a/b|@ghcr
node_modules/a/package-lock.json|{"resolved": "https://npm.test/a.tgz"}|'

# A row is FILE OF THE REPO|FILE IN THE HOME, OR VARIABLE|CONTENT|WHAT THE BOX IS GIVEN.
# Each leads to mirror.test, and holds a login.
USER_SETTINGS='
package.json|.npmrc|registry=https://mirror.test/npm/\n//mirror.test/npm/:_authToken=SECRET|registry=https://mirror.test/npm/
package.json|npm_config_registry|https://me:SECRET@mirror.test/npm/|registry=https://mirror.test/npm/
pnpm-lock.yaml|.config/pnpm/rc|registry=https://mirror.test/npm/\n_auth=SECRET|registry=https://mirror.test/npm/
yarn.lock|.yarnrc.yml|npmRegistryServer: https://mirror.test/npm\nnpmAuthToken: SECRET|npmRegistryServer: https://mirror.test/npm
requirements.txt|.config/pip/pip.conf|[global]\nindex-url = https://me:SECRET@mirror.test/simple|index-url = https://mirror.test/simple
requirements.txt|PIP_INDEX_URL|https://SECRET@mirror.test/simple|index-url = https://mirror.test/simple
uv.lock|.config/uv/uv.toml|[[index]]\nurl = "https://me:SECRET@mirror.test/simple"\ndefault = true|url = "https://mirror.test/simple"
Cargo.toml|.cargo/config.toml|[source.crates-io]\nreplace-with = "m"\n[registries.m]\nindex = "sparse+https://mirror.test/"\ntoken = "SECRET"|index = "sparse+https://mirror.test/"
go.mod|.config/go/env|GOPROXY=https://me:SECRET@mirror.test/go,direct|GOPROXY=https://mirror.test/go,direct
go.mod|GOPROXY|https://me:SECRET@mirror.test/go|GOPROXY=https://mirror.test/go
pom.xml|.m2/settings.xml|<settings><servers><server><password>SECRET</password></server></servers><mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>https://mirror.test/m</url></mirror></mirrors></settings>|<mirrorOf>*</mirrorOf><url>https://mirror.test/m</url>
Gemfile|.bundle/config|---\nBUNDLE_MIRROR__ALL: "https://me:SECRET@mirror.test/gems"|BUNDLE_MIRROR__ALL: "https://mirror.test/gems"'

# A row is FILE OF THE REPO|PROGRAM|WHAT IT PRINTS. Each names default.test.
TOOL_DEFAULTS='
package.json|npm|npm warn see https://docs.test\nhttps://default.test/
pnpm-lock.yaml|pnpm|https://default.test/
yarn.lock|yarn|https://default.test
requirements.txt|pip3|  -i, --index-url <url>  Base URL of the Python Package Index (default https://default.test/simple). See https://docs.test
uv.lock|uv|The URL of the default package index (by default: <https://default.test/simple>).
Cargo.toml|cargo|DEBUG failed to read "/tmp/a/registry/index/default.test-1949cf8c6b5b557f/config.json"
go.mod|go|{"GOPROXY": "https://default.test,direct", "GOSUMDB": "off"}
pom.xml|mvn|[ERROR] Cannot access central (https://default.test/maven2) in offline mode'

# each_row TABLE FUNCTION: calls it with the cells of each row.
each_row() {
    local cells
    while IFS='|' read -ra cells; do
        (fresh && "$2" "${cells[@]}")
    done < <(grep . <<<"$1")
}

finds_in_repo() {
    write "$1" "$2"
    is "$1: $(proposed)" "$1: ${3:-}"
}

# With a byte order mark and Windows's line ends.
finds_as_saved_on_windows() {
    write "$1" "\xef\xbb\xbf$2"
    sed -i 's/$/\r/' "$1"
    is "$1: $(proposed)" "$1: ${3:-}"
}

finds_in_settings() {
    touch "$1"
    if [[ $2 = .* ]]; then write "$HOME/$2" "$3"; else export "$2=$3"; fi
    is "$2: $(proposed)" "$2: mirror.test"
    prints "$4" proposal --offline
    lacks "$OUTPUT" SECRET
    has "$OUTPUT" 'which was not copied'
}

finds_default() {
    touch "$1"
    tool_says "$2" "$3"
    is "$2: $(proposed)" "$2: default.test"
}

test_each_kind_of_file_in_the_repo() { each_row "$REPO_FILES" finds_in_repo; }
test_each_kind_of_file_as_windows_saves_it() { each_row "$REPO_FILES" finds_as_saved_on_windows; }
test_each_tools_own_settings_without_their_logins() { each_row "$USER_SETTINGS" finds_in_settings; }
test_each_tool_is_asked_for_its_default() { each_row "$TOOL_DEFAULTS" finds_default; }

test_a_tool_that_cannot_be_asked_is_named() {
    fresh
    touch Cargo.toml
    prints 'the default registry of cargo is not listed' proposal --offline
}

test_a_container_needs_the_default_even_if_the_user_has_a_mirror() {
    fresh
    touch package.json
    tool_says npm https://default.test/
    write "$HOME/.npmrc" registry=https://mirror.test/
    gives mirror.test proposed
    write Dockerfile 'FROM scratch\nRUN npm ci'
    gives 'default.test mirror.test' proposed
}

test_a_mirror_that_the_repo_has_no_use_for_is_only_mentioned() {
    fresh
    write "$HOME/.npmrc" registry=https://mirror.test/
    gives '' proposed
    prints '# - "mirror.test"' proposal --offline
}

test_the_guest_images_mirror_is_proposed() {
    fresh
    prints "- \"$(cut -d/ -f3 "$YARD_CACHE"/images/*/mirror | head -n 1)\"" proposal --offline
}

test_no_token_is_copied_from_a_path_a_query_or_a_variable() {
    fresh
    touch requirements.txt
    write "$HOME/.npmrc" registry=https://mirror.test/SECRET0a1B2c3D4e5F6g7H8i9J/npm/
    write .npmrc '@us:registry=https://${TOKEN}.leak.test/'
    write compose.yaml 'services: {a: {image: "${TOKEN}.leak.test/a"}}'
    write .env TOKEN=SECRET
    export TOKEN=SECRET PIP_INDEX_URL='https://pip.test/simple?key=SECRET'
    gives 'mirror.test pip.test' proposed
    prints 'may hold a token' proposal
    lacks "${OUTPUT^^}" SECRET
    lacks "$(<"$WORLD/queries")" leak.test
}

test_a_path_of_ordinary_words_is_copied() {
    local path
    fresh
    touch package.json
    for path in npm-prod2024 MyCompanyName/_packaging DefaultCollection; do
        write "$HOME/.npmrc" "registry=https://mirror.test/$path/"
        prints "registry=https://mirror.test/$path/" proposal --offline
    done
    for path in aBcDeFgHiJkLmNoP qwrtzpsdfghjklyxcvb xKJHgfdsWERtzu abcdef8231; do
        write "$HOME/.npmrc" "registry=https://mirror.test/$path/"
        prints 'may hold a token' proposal --offline
        lacks "$OUTPUT" "$path"
    done
}

test_a_registry_that_cannot_be_read_is_mentioned() {
    fresh
    write .npmrc '@us:registry=https://${HOST}/x'
    write requirements.txt '-i ${INDEX}'
    write "$HOME/.pip/pip.conf" '[global]\nindex-url=https://me:1234/SECRET@mirror.test/simple'
    prints '.npmrc names a registry by a variable' proposal --offline
    has "$OUTPUT" 'requirements.txt names a registry by a variable'
    has "$OUTPUT" 'pip.conf names a registry by a variable, or with a login'
    lacks "$OUTPUT" SECRET
}

test_the_files_that_others_name_are_read() {
    fresh
    write compose.yaml 'include: [infra/db.yml, absent.yml, ../outside.yml]
services:
  a: {extends: {file: common.yml, service: a}}
  build: {build: {context: app, dockerfile: a.docker, args: {R: map.test}}}
  c: {build: {context: app, dockerfile: a.docker, args: ["R=${FROM}"]}}'
    write .env FROM=dotenv.test
    write ../outside.yml 'services: {a: {image: outside.test/a}}'
    write infra/db.yml 'include: [{path: ../compose.yaml}]\nservices: {db: {image: included.test/db}}'
    write common.yml 'services: {a: {image: extended.test/a}}'
    write app/a.docker 'ARG R=default.test\nFROM $R/a'
    write requirements.txt '-r deps/base.txt'
    write deps/base.txt '--constraint=../requirements.txt\n-i https://pip.test/simple'
    gives 'dotenv.test extended.test included.test map.test pip.test' proposed
}

test_only_mavens_active_profiles_count() {
    local id activation profiles=
    fresh
    touch pom.xml
    for id in idle listed usual unusual; do
        case $id in
        usual) activation='<activation><activeByDefault>true</activeByDefault></activation>' ;;
        unusual) activation='<activation><activeByDefault>false</activeByDefault></activation>' ;;
        *) activation= ;;
        esac
        profiles+="<profile>$activation<repositories><repository><id>$id</id><url>https://$id.test/r</url></repository></repositories><id>$id</id></profile>"
    done
    write "$HOME/.m2/settings.xml" "<settings><profiles>$profiles</profiles><activeProfiles><activeProfile>listed</activeProfile></activeProfiles></settings>"
    gives 'listed.test usual.test' proposed
}

test_no_program_of_the_repo_is_run_and_no_link_is_followed() {
    fresh
    write bin/npm "#!/bin/sh\ntouch $WORK/ran"
    chmod +x bin/npm
    PATH=$PWD/bin:$PATH
    write "$HOME/outside" '"resolved": "https://outside.test/a.tgz"'
    ln -s "$HOME/outside" package-lock.json
    prints 'package-lock.json was not read: it is a symbolic link' proposal --offline
    lacks "$OUTPUT" outside.test
    [ ! -e "$WORK/ran" ]
}

test_a_files_name_cannot_add_to_the_config() {
    fresh
    write $'a\n  hostPorts: [22]\n#/yarn.lock' 'resolved "https://yarn.test/a.tgz"'
    yard init --offline
    is "$(yard up --dry-run --json | jq -c '.network | [.hostPorts, .allow[0]]')" '[[],"yarn.test"]'
}

test_a_lockfile_past_the_limit_is_named() {
    fresh
    truncate -s 33M yarn.lock
    prints 'yarn.lock was not read' proposal --offline
}

test_a_registry_is_asked_where_its_files_are() {
    fresh
    write "$HOME/www/simple/requests/index.html" '<a href="http://other.test/requests-1.whl#sha256=0">one</a>'
    write "$HOME/www/npm/left-pad" '{"versions": {"1": {"dist": {"tarball": "http://elsewhere.test/a.tgz"}}}}'
    write "$HOME/www/cargo/config.json" '{"dl": "http://site.test/crates"}'
    background busybox httpd -f -p 7080 -h "$HOME/www"
    eventually listens 7080
    write requirements.txt 'Requests>=2'
    write package.json '{"dependencies": {"left-pad": "1"}}'
    touch Cargo.toml
    export PIP_INDEX_URL=http://localhost:7080/simple npm_config_registry=http://localhost:7080/npm
    export CARGO_REGISTRIES_OURS_INDEX=sparse+http://localhost:7080/cargo/
    gives 7080 proposed
    is "$(proposal | entries)" '7080 elsewhere.test other.test site.test'
    prints 'index-url = http://host.yard.internal:7080/simple' proposal
}

test_a_repo_cannot_make_yard_ask_a_private_host_or_open_one_unseen() {
    fresh
    background socat -u TCP-LISTEN:7081,reuseaddr,fork "CREATE:$WORK/asked"
    eventually listens 7081
    write requirements.txt '-i http://self.test:7081/simple\n--extra-index-url http://localhost:7081/\na'
    prints 'Next: yard trust' yard init
    has "$OUTPUT" 'self.test:7081'
    is "$(entries <yard.yaml)" self.test:7081
    [ ! -e "$WORK/asked" ]
}

test_a_dry_run_changes_nothing_and_a_config_is_never_replaced() {
    fresh
    proposal --offline
    [ ! -e yard.yaml ]
    lacks "none $(yard ls)" "${PWD##*/}"
    echo 'cpus: 1' >yard.yaml
    prints unchanged yard init
    is "$(<yard.yaml)" 'cpus: 1'
}

test_git_is_guarded_and_secret_files_are_proposed() {
    project secrets
    mkdir -p certs 'odd'
    touch .env .env.example certs/tls.key $'odd/.env.a"\n]b'
    echo '//registry.test/:_authToken=abc' >.npmrc
    echo "//registry.test/:_authToken=\${TOKEN}" >odd/.npmrc
    echo '-----BEGIN CERTIFICATE-----' >certs/public.pem
    echo '-----BEGIN EC PRIVATE KEY-----' >certs/own.pem
    exits 0 yard init --offline
    lacks_message "$OUTPUT" "is in git's history"
    is "$(yard up --dry-run --json | pick '.share | [.git, .hide[]] | join(" ")')" 'guarded .env .npmrc own.pem *.key .env.a*b'
}

test_a_secret_in_gits_history_is_warned_of_and_no_program_of_the_repo_runs() {
    project committed
    local commit=(git -c user.name=Tester -c user.email=tester@example.test commit -qm change)
    touch .env .env.local
    git add .env
    "${commit[@]}"
    git rm -q --cached .env
    "${commit[@]}"
    git config core.fsmonitor "touch $WORK/marker"
    git config log.mailmap broken
    exits 0 yard init --offline
    has "$OUTPUT" ".env is in git's history, which the VM can read"
    lacks "$OUTPUT" .env.local
    [ ! -e "$WORK/marker" ]
}

test_a_backend_without_the_filter_refuses_what_init_wrote_and_doctor_says_why() {
    project elsewhere
    yard init --offline
    local why="share.git cannot work with the lima backend, which does not serve its shares through yard's filter"
    fails_with "$why" env YARD_BACKEND=lima yard up
    fails_with "$why" env YARD_BACKEND=lima yard doctor
}
