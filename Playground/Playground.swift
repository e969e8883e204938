import Martlet

/// `swift run Playground` takes the tour; `swift run Playground URL` fetches that URL.
@main
struct Playground {
    static func main() async {
        let arguments = CommandLine.arguments.dropFirst()
        let hasOption = arguments.contains { $0.hasPrefix("-") }
        guard arguments.count <= 1, !hasOption else { fail("Usage: Playground [URL]", code: 2) }
        do {
            if let url = arguments.first { return try await fetch(url) }
            try await chainTour()
            try await sdkTour()
            try await transferTour()
            try await feedTour()
            try await socketTour()
        } catch {
            fail("Error: \(error)", code: 1)
        }
    }

    static func fetch(_ url: String) async throws {
        let response = try await WebService(baseURLString: url).GET(options: [.AcceptStatus(100...)]).value
        print("Status \(response.statusCode)")
        for (name, value) in response.headers { print(terminalSafe("\(name): \(value)")) }
        if !response.data.isEmpty { print("\n" + terminalSafe(readableBody(of: response))) }
        if response.statusCode >= 400 { fail("Error: The server answered with status \(response.statusCode)", code: 1) }
        // A body that claims to be JSON and is not has been shown as text. Parsing it throws an error that says why.
        if response.headers["Content-Type"]?.contains("json") == true { _ = try response.json() }
    }

    static func readableBody(of response: Response) -> String {
        if let json = try? response.json().data(pretty: true) { return String(decoding: json, as: UTF8.self) }
        if let text = try? response.text() { return text }
        return "(\(response.data.count) bytes that are not text)"
    }

    /// Drops control characters, so that a server's text cannot drive the terminal.
    static func terminalSafe(_ text: String) -> String {
        func isHarmless(_ character: Character) -> Bool {
            character == "\t" || character.unicodeScalars.first?.properties.generalCategory != .control
        }
        let lines = text.split(omittingEmptySubsequences: false, whereSeparator: \.isNewline)
        return lines.map { $0.filter(isHarmless) }.joined(separator: "\n")
    }

    static func fail(_ message: String, code: Int32) -> Never {
        FileHandle.standardError.write(Data((message + "\n").utf8))
        exit(code)
    }
}
