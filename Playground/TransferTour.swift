import Martlet
import MartletTesting

@MainActor
func transferTour() async throws {
    let server = try TestServer()
    defer { server.stop() }
    let pieces = repeatElement(Data(count: 100_000), count: 20)
    server.on(
        .GET, "/tour.mov", reply: .chunks(pieces, every: .milliseconds(25), headers: ["Content-Length": "2000000"]))
    server.on(.POST, "/upload") { request in .text("The server got \(request.body?.length ?? 0) bytes") }
    let words = ["Try", "the", "pale", "ale."].map { ServerSentEvent(data: $0) }
    server.on(.POST, "/chat", reply: .events(words, every: .milliseconds(100)))
    let service = WebService(baseURL: server.url)
    let folder = FileManager.default.temporaryDirectory.appendingPathComponent("martlet-tour-\(UUID())")
    defer { try? FileManager.default.removeItem(at: folder) }
    let movie = folder.appendingPathComponent("tour.mov")

    try await stop("A download with progress") {
        await service.GET("/tour.mov", options: [.Download(to: movie)])
            .downloadProgress { progress in drawBar(progress.fraction ?? 0) }
            .responseFile { url, _ in print("Saved \(url.lastPathComponent)") }
            .responseError { error in print(error) }
            .finished()
    }
    try await stop("A multipart upload, read from disk as it is sent") {
        var form = MultipartForm()
        form.append("Pale ale", name: "title")
        form.append(file: movie, name: "tour")
        print(try await service.POST("/upload", options: [.Multipart(form)]).value.text())
    }
    try await stop("Events as they arrive") {
        let stream = try await service.stream(
            .POST, "/chat", options: [.BodyJSON(["ask": "What is good?"])])
        for try await event in stream.events { print(event.data) }
    }
}

/// Redraws one line on a terminal. Anywhere else, only the full bar is written.
private func drawBar(_ fraction: Double) {
    let isTerminal = isatty(STDOUT_FILENO) == 1
    let isFull = fraction == 1
    let width = 30
    let filled = Int(fraction * Double(width))
    let bar = String(repeating: "#", count: filled) + String(repeating: ".", count: width - filled)
    if isTerminal { print("\r", terminator: "") }
    if isTerminal || isFull { print("[\(bar)] \(Int(fraction * 100))%", terminator: isFull ? "\n" : "") }
    fflush(nil)
}
