import Foundation

/// Why a socket was closed (RFC 6455 §7.4).
struct CloseStatus: Sendable {
    static let normal = CloseStatus(code: 1000)
    static let goingAway = CloseStatus(code: 1001)
    static let internalError = CloseStatus(code: 1011)
    /// These two stand for a close frame with no code, and for no close frame. They are never sent.
    static let unstated = CloseStatus(code: 1005)
    static let lost = CloseStatus(code: 1006)

    private static let codeSize = 2

    let code: Int
    private(set) var reason = ""

    init(code: Int) { self.code = code }

    /// Drops a code that may not be sent, and cuts the reason to fit a frame.
    init(code: Int, reason: String) {
        self.code = Self.isSendable(code) ? code : Self.unstated.code
        guard Self.isSendable(code) else { return }
        for scalar in reason.unicodeScalars {
            let size = Self.codeSize + self.reason.utf8.count + UTF8.width(scalar)
            guard size <= Frame.maxControlPayload else { break }
            self.reason.unicodeScalars.append(scalar)
        }
    }

    init(payload: Data) throws(FrameError) {
        guard payload.count != 1 else { throw .protocolViolation("a close frame with half a code") }
        let sent = payload.prefix(Self.codeSize).reduce(0) { $0 << 8 | Int($1) }
        guard payload.isEmpty || Self.isSendable(sent) else {
            throw .protocolViolation("the reserved close code \(sent)")
        }
        guard let text = String(validUTF8: payload.dropFirst(Self.codeSize)) else {
            throw .invalidPayload("a close reason that is not UTF-8")
        }
        code = payload.isEmpty ? Self.unstated.code : sent
        reason = text
    }

    var payload: Data { Self.isSendable(code) ? Data(UInt16(code).bigEndianBytes + reason.utf8) : Data() }

    var isNormal: Bool { code == Self.normal.code || code == Self.unstated.code }

    /// The RFC's codes, those that IANA has registered since, and the range for libraries and applications.
    private static func isSendable(_ code: Int) -> Bool {
        (1000...1003).contains(code) || (1007...1014).contains(code) || (3000...4999).contains(code)
    }
}

/// Invalid input from the other end: the status to close with, and the error for our reader.
struct FrameError: Error {
    let status: CloseStatus
    let error: ServiceError

    static func protocolViolation(_ what: String) -> FrameError {
        FrameError(status: CloseStatus(code: 1002), error: ServiceError(.connection, "The WebSocket received \(what)"))
    }

    static func invalidPayload(_ what: String) -> FrameError {
        FrameError(status: CloseStatus(code: 1007), error: ServiceError(.decoding, "The WebSocket received \(what)"))
    }

    static func tooLarge(_ limit: Int) -> FrameError {
        let message = "A message is larger than \(limit) bytes; .MaxMessageSize changes the limit"
        return FrameError(status: CloseStatus(code: 1009), error: ServiceError(.tooLarge, message))
    }
}
