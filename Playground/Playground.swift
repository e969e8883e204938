import Martlet

/// `swift run Playground` takes the tour; `swift run Playground URL` fetches that URL.
@main
struct Playground {
    static func main() async {
        let arguments: [String] = Array(CommandLine.arguments.dropFirst())
        guard arguments.count <= 1, arguments.first?.hasPrefix("-") != true else {
            fail("Usage: Playground [URL]", code: 2)
        }
        do {
            if let url = arguments.first { return try await fetch(url) }
            try await chainTour()
            try await sdkTour()
            try await transferTour()
            try await feedTour()
        } catch {
            fail("Error: \(error)", code: 1)
        }
    }

    static func fetch(_ url: String) async throws {
        let response: Response = try await WebService(baseURLString: url).GET(options: [.AcceptStatus(100...)]).value
        print("Status \(response.statusCode)")
        for (name, value) in response.headers { print(terminalSafe("\(name): \(value)")) }
        if !response.data.isEmpty {
            let json: String? = try? String(decoding: response.json().data(pretty: true), as: UTF8.self)
            print(
                "\n"
                    + terminalSafe(json ?? (try? response.text()) ?? "(\(response.data.count) bytes that are not text)")
            )
        }
        // A body that claims to be JSON and is not has been shown as text; this says what is wrong with it.
        if response.statusCode < 400, response.headers["Content-Type"]?.contains("json") == true {
            _ = try response.json()
        }
        if response.statusCode >= 400 { fail("Error: The server answered with status \(response.statusCode)", code: 1) }
    }

    /// A server's text must not drive the terminal.
    static func terminalSafe(_ text: String) -> String {
        let lines: [Substring] = text.split(omittingEmptySubsequences: false, whereSeparator: \.isNewline)
        return lines.map { $0.filter { $0 == "\t" || $0.unicodeScalars.first?.properties.generalCategory != .control } }
            .joined(separator: "\n")
    }

    static func fail(_ message: String, code: Int32) -> Never {
        FileHandle.standardError.write(Data((message + "\n").utf8))
        exit(code)
    }
}

func heading(_ title: String) { print("\n== \(title) ==") }

/// Fails the tour when a stop does not show what it claims, so that CI notices.
func expect(_ condition: Bool, file: String = #fileID, line: Int = #line) throws {
    struct UnexpectedResult: Error { let place: String }
    if !condition { throw UnexpectedResult(place: "\(file):\(line)") }
}
