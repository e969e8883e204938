/// A transport of ours, which reaches its first suspension quickly and without calling users' code.
protocol BuiltIn: Transport {
    var backlog: Backlog { get }
}

extension Request {
    /// Whether the body of its response may stay unread for days. A download's is taken as fast as it comes.
    var isOpenEnded: Bool { wantsStream && downloadDestination == nil }

    var sendsStream: Bool { body != nil && body?.segments == nil }

    var waitNote: WaitNote? { deadline == nil ? nil : context[WaitNote.self] }
}
