import Martlet

/// The commit that this tree is measured against. Everything in this folder must compile against it too.
private let release = "3862b9c"

/// Work that both builds do, each in a child process.
struct ReleaseRow {
    /// `.ci/with-servers Benchmarks --child NAME` runs the row alone. It sets up whatever it needs.
    let child: String
    let title: String
    /// How many requests or messages share the cost.
    var count = 1
    var rounds = 7
    /// Whether the cost is that of the whole process, in place of the one that `run` returns.
    var isWholeProcess = false
    let run: @Sendable () async throws -> Cost
}

#if os(Linux)
    /// This tree's cost as a share of the release's. A row that fails is reported, and the others still run.
    func releaseBenchmarks(matching texts: ArraySlice<String>) async throws {
        let rows = releaseRows.filter { row in
            texts.isEmpty || texts.contains { row.title.contains($0) || row.child == $0 }
        }
        guard !rows.isEmpty else {
            print("The rows are:\n" + releaseRows.map { "  \($0.title) [\($0.child)]" }.joined(separator: "\n"))
            exit(2)
        }
        let builds = [(release, try buildRelease()), ("this tree", executable)]
        var hasFailed = false
        for row in rows {
            let title = "\(row.title) [\(row.child)]"
            let contenders = builds.map { name, path -> Contender in
                let command = [path, "--child", row.child]
                return row.isWholeProcess ? .process(name, command) : .reporting(name, command)
            }
            do {
                // Every other child warms itself up.
                try await compare(title, per: row.count, rounds: row.rounds, warmsUp: row.isWholeProcess, contenders)
            } catch {
                FileHandle.standardOutput.write(Data("\n\(title)\n  failed: \(error)\n".utf8))
                hasFailed = true
            }
        }
        if hasFailed { exit(1) }
    }

    /// An optimised build of the library alone, from nothing, as its users wait for one.
    func buildBenchmarks() async throws {
        _ = try buildRelease()
        let script = """
            scratch=$(mktemp -d)
            trap 'rm -rf "$scratch"' EXIT
            swift build -c release --target Martlet --package-path "$1" --scratch-path "$scratch"
            """
        try await compare(
            "A release build of the library", rounds: 3, warmsUp: false,
            [(release, checkout + releasedFolder), ("this tree", checkout)].map {
                .tool($0, ["bash", "-c", script, "bash", $1])
            })
    }

    /// Builds these benchmarks against the release's sources, and returns the executable's path.
    private func buildRelease() throws -> String {
        // Files that have not changed keep their dates, so that they are not compiled again.
        let script = """
            set -euo pipefail
            checkout=$1 released=$2 commit=$3
            if [ ! -d "$released" ]; then
                rm -rf "$released.part"
                mkdir -p "$released.part"
                git -C "$checkout" archive "$commit" | tar -x -C "$released.part"
                mv "$released.part" "$released"
            fi
            cd "$released/Tests/Benchmarks"
            for file in *; do [ -e "$checkout/Tests/Benchmarks/$file" ] || rm "$file"; done
            for file in "$checkout"/Tests/Benchmarks/*; do cmp -s "$file" "${file##*/}" || cp "$file" .; done
            cd "$released"
            swift build -c release --product Benchmarks >&2
            """
        let released = checkout + releasedFolder
        guard try launch(["bash", "-c", script, "bash", checkout, released, release], capturing: false).status == 0
        else {
            print("The benchmarks could not be built against \(release) in \(released).")
            exit(1)
        }
        return released + "/.build/release/Benchmarks"
    }

    extension Contender {
        /// A command from its start to its exit. `tool` would add `env`, and the delay of `Process`.
        fileprivate static func process(_ name: String, _ command: [String]) -> Contender {
            Contender(name: name) {
                let variables = ProcessInfo.processInfo.environment.map { "\($0)=\($1)" }
                let arguments = command.map { strdup($0) } + [nil]
                let environment = variables.map { strdup($0) } + [nil]
                var actions = posix_spawn_file_actions_t()
                posix_spawn_file_actions_init(&actions)
                defer {
                    posix_spawn_file_actions_destroy(&actions)
                    for text in arguments + environment { free(text) }
                }
                posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0)
                return try await measure(of: -1) {
                    var (id, status): (pid_t, Int32) = (0, 0)
                    try check(posix_spawn(&id, command[0], &actions, nil, arguments, environment) == 0)
                    try check(waitpid(id, &status, 0) == id && status == 0)
                }
            }
        }
    }
#else
    let releaseRows: [ReleaseRow] = []

    func buildBenchmarks() async throws { try await releaseBenchmarks(matching: []) }

    func releaseBenchmarks(matching texts: ArraySlice<String>) async throws {
        print("The comparison with \(release) runs on Linux.")
        exit(2)
    }
#endif
