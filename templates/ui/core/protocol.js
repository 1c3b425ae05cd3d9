// The types of what yardd sends, as far as the page reads it. docs/control-protocol.md has the rest.

/**
 * @typedef {{id: string, path: string, name: string, parent?: string, workspace?: string}} Project
 * @typedef {{transport: string, guest_port: number, host_port: number | null, host_addresses: string[], note: string}} Port
 * @typedef {{path: string, writable: boolean, readonly: string[], overlay?: boolean}} Share
 * @typedef {{host: string, methods: string[], paths: string[]}} HttpRule
 * @typedef {{cpu: number | null, memory: number, sent: number | null, received: number | null}} Usage
 *
 * @typedef {object} Summary
 * @property {Project} project
 * @property {string} state
 * @property {string} reason
 * @property {string} backend
 * @property {string[]} capabilities
 * @property {boolean} folder_missing
 * @property {number} memory_used
 * @property {number} disk_used
 * @property {number | null} memory
 * @property {number | null} cpus
 * @property {{tier: string} | null} isolation
 * @property {string | null} accel_reason
 * @property {Record<string, string[]> | null} confinement
 * @property {Port[]} ports
 * @property {Share[] | null} shares
 * @property {{hide: string[], readonly: string[], guestOnly: string[], git: string} | null} share
 * @property {string | null} network_mode
 * @property {{secrets: string[], http: HttpRule[], unlisted: string} | null} broker
 * @property {string[] | null} limits
 * @property {{id: string, state: string, command: string[] | null, memory_used: number}[]} [runs]
 *
 * @typedef {Summary & {warnings: string[], not_in_force: {text: string, needs_restart: boolean}[]}} Status
 * @typedef {{pending: boolean, harmless: boolean, digest: string, path: string, diff: string[], widens: string[]}} Proposal
 * @typedef {{name: string, created: string, bytes: number, damaged: boolean, problem?: string}} Snapshot
 * @typedef {{stream: string, time: number | null, text: string}} LogLine
 *
 * @typedef {object} Container
 * @property {string} id
 * @property {string} name
 * @property {string} image
 * @property {string} state
 * @property {string | null} health
 * @property {number | null} started
 * @property {number | null} exit_code
 * @property {{guest_port: number, transport: string}[]} ports
 *
 * @typedef {object} Destination
 * @property {string} host
 * @property {number} port
 * @property {string} transport
 * @property {boolean} allowed
 * @property {string} reason
 * @property {number} count
 * @property {number} last
 * @property {boolean} [allowed_now]
 * @property {string | null} [rule]
 * @property {string[]} [allow_rules]
 * @property {string | null} [advice]
 *
 * @typedef {{rule: string, allow: boolean, until: number}} Grant
 * @typedef {{id: string, project: Project, host: string, port: number, connections: number, until: number}} Approval
 *
 * @typedef {object} Run
 * @property {string} id
 * @property {Project} project
 * @property {string[] | null} command
 * @property {string} started
 * @property {string} [ended]
 * @property {string} outcome
 * @property {number} [status]
 * @property {string} [error]
 * @property {{tier: string} | null} [isolation]
 * @property {{network: {mode: string}}} [posture]
 * @property {Destination[]} [egress]
 * @property {{kept: boolean, paths?: number, reason?: string}} [changes]
 * @property {boolean} [output_cut]
 *
 * @typedef {Run & {folder: string, output: string, output_omitted: number, verification: {ok: boolean, text: string}}} WholeRun
 * @typedef {{line: number, event: string, time?: string, project?: string, path?: string, workspace?: string} & Record<string, unknown>} AuditEntry
 * @typedef {{ok: boolean, key: string | null, fault: {detail: string} | null, signed?: number, unsigned?: number}} AuditVerdict
 *
 * @typedef {object} Change
 * @property {string} path
 * @property {string} [from]
 * @property {string} change
 * @property {string} kind
 * @property {string | null} old_mode
 * @property {string | null} new_mode
 * @property {boolean} binary
 * @property {number} added_lines
 * @property {number} removed_lines
 * @property {string} [patch]
 * @property {boolean} [patch_cut]
 * @property {boolean} merged
 * @property {string} [conflict]
 * @property {string} [refused]
 * @property {string} [risk]
 *
 * @typedef {object} Results The result of each operation.
 * @property {object} daemon
 * @property {{projects: Summary[]}} ls
 * @property {Status} status
 * @property {object} up
 * @property {object} down
 * @property {object} sleep
 * @property {object} rm
 * @property {{containers: Container[]}} containers
 * @property {{snapshots: Snapshot[]}} snapshot
 * @property {Proposal} trust
 * @property {{destinations: (Destination & {project?: Project})[], grants: (Grant & {project?: Project})[]}} net
 * @property {{rules: string[]}} grant
 * @property {object} revoke
 * @property {{approvals: Approval[]}} approvals
 * @property {object} decide
 * @property {{runs: Run[]} & WholeRun} runs
 * @property {{entries: AuditEntry[], more: boolean}} audit
 * @property {{changes: Change[], digest: string, unfetched_commits: boolean | number}} changes
 *
 * @typedef {{topic: "usage", data: Usage}
 *   | {topic: "network", data: {destinations: Destination[]}}
 *   | {topic: "stored", data: {kind: string}}
 *   | {topic: "state", data: {state: string, reason: string}}
 *   | {topic: "policy" | "ports" | "egress" | "approvals" | "containers"}} Topic
 * @typedef {{type: "event", time: number, project: Project | null, run?: string} & Topic} YardEvent
 *
 * @typedef {YardEvent
 *   | {type: "result", result: unknown}
 *   | {type: "error", code: string, message: string, hint: string}
 *   | {type: "step" | "progress" | "detail" | "notice", text: string}
 *   | {type: "log", lines: LogLine[]}
 *   | {type: "missed" | "end"}} Message
 */
export {};
