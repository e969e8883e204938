// For `.ci/apple`: the module that Linux's Foundation imports as Glibc, over Darwin's headers. These are the macros and
// variadic functions that Swift cannot import from C, and that Apple's Darwin module declares by hand.

@_exported import SwiftGlibc

public var errno: Int32 {
    get { fatalError() }
    set { fatalError() }
}

public let S_IFMT: mode_t = 0o170000
public let S_IFREG: mode_t = 0o100000
public var SIG_DFL: sig_t? { nil }
public var SIG_IGN: sig_t { fatalError() }

public func open(_ path: UnsafePointer<CChar>, _ flags: Int32, _ mode: mode_t = 0) -> Int32 { fatalError() }
public func fcntl(_ descriptor: Int32, _ command: Int32, _ argument: Int32 = 0) -> Int32 { fatalError() }
