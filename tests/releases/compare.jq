# Prints a line for each thing that a recorded answer has and today's answer to the same step lacks.
# Today's may have more fields. $recorded and $given are the answers, and $kind is the file's name.

# Sentences for people, and what depends on the host or the moment. Only their type must stay.
def volatile: IN(
    "message", "hint", "reason", "accel_reason", "note", "detail", "fix", "text", "summary",
    "accel", "tier", "hypervisor", "level", "start", "pid", "now", "bytes", "memory_used", "disk_used"
) or ($kind != "stored.jsonl" and IN("count", "last", "until", "built"))
  or ($kind | IN("running.jsonl", "runs.jsonl")) and . == "cpus";

# Lists to which a release may add.
def may_grow: IN("capabilities", "confinement", "file_server", "findings", "checks", "destinations", "egress");

# The VM of a run has today's agent, and yard sets this variable only for one that has no builder.
def may_go: $kind == "runs.jsonl" and . == "DOCKER_BUILDKIT";

# The box's clients are pointed at the agent's relay. podman's own socket is still where it was.
def has_moved($old; $new): [$old, $new] == ["unix:///run/user/1000/podman/podman.sock", "unix:///run/docker.sock"];

# Lists of sentences, which only have to stay empty or not.
def prose: IN("widens", "warnings", "limits", "accepted");

# Ids and times are new in each run, except those that come from stored files.
def general:
    if $kind == "stored.jsonl" then . else
        gsub("\\b[0-9a-f]{12,64}\\b"; "ID") | gsub("\\d{4}-\\d\\d-\\d\\dT[0-9:.]+Z"; "TIME")
    end;

# The comments in the file that `yard init` writes are for people too.
def without_comments: map(select(test("^[-+] *(#|$)") | not));

# `yard init` proposes guarded git, which the recorded releases did not have.
def without_guarded_git: map(select(test("^[-+] (share:|  git: guarded)$") | not));

def differences($old; $new; $path; $key):
    def differs: "\($path) was \($old | tojson | .[:200]), and is \($new | tojson | .[:200])";
    if ($key | volatile) and ($old | type | IN("object", "array") | not) then
        select($old != null and ($old | type) != ($new | type)) | differs
    elif ($old | type) != ($new | type) then differs
    elif ($old | type) == "object" then
        ($old | keys[]) as $field
        | if $new | has($field) then differences($old[$field]; $new[$field]; "\($path).\($field)"; $field)
          elif $field | may_go then empty
          else "\($path).\($field) is gone" end
    elif ($old | type) == "array" then
        if $key | prose then select(($old | map(type) | unique) != ($new | map(type) | unique)) | differs
        elif $key == "diff" then differences($old | without_comments; $new | without_comments | without_guarded_git; $path; "")
        elif ($key | may_grow | not) and ($old | length) != ($new | length) then differs
        elif $key == "lines" then range($old | length) as $i | differences($old[$i]; $new[$i]; "\($path)[\($i)]"; "")
        else
            # Each item is held against the one of today's that is closest to it.
            $old[] as $item | [$new[] | [differences($item; .; "\($path)[]"; "")]] | (min_by(length) // [differs])[]
        end
    # The release's number moves on. Those of the protocol and the formats are not strings.
    elif ($old | type) == "string" and $key == "version" then empty
    elif has_moved($old; $new) then empty
    elif ($old | type) == "string" then select(($old | general) != ($new | general)) | differs
    else select($old != $new) | differs
    end;

def by_step: group_by(.step | general) | map({key: (.[0].step | general), value: .}) | from_entries;

($given | by_step) as $today
| $recorded | by_step | to_entries[] | .key as $step
| .value | to_entries[] | .value as $old | $today[$step][.key] as $new
| if $new == null then "was not run"
  else differences($old.status; $new.status; "the status"; ""), differences($old.answer; $new.answer; ""; "")
  end
| "\($step): \(.)"
