//! A socket to a warm parent or a keeper. It carries whole messages, each with at most one open file.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};

use rustix::io::Errno;
use rustix::net::{
    AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags, Shutdown, SocketFlags, SocketType, recv, recvmsg, sendmsg, shutdown, socketpair,
};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

const MAX_MESSAGE: usize = 8192;

pub(crate) struct Channel(AsyncFd<OwnedFd>);

pub(crate) fn socket_pair() -> io::Result<(OwnedFd, OwnedFd)> {
    Ok(socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?)
}

impl Channel {
    pub fn new(socket: OwnedFd) -> io::Result<Self> {
        // SAFETY: the socket is owned, so it stays open, and the same, for as long as it is registered.
        Ok(Self(unsafe { AsyncFd::register(socket) }?))
    }

    pub async fn send(&self, message: &[u8], file: Option<BorrowedFd<'_>>) -> io::Result<()> {
        let send = |socket: &OwnedFd| {
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
            let mut control = SendAncillaryBuffer::new(&mut space);
            if file.is_some() {
                control.push(SendAncillaryMessage::ScmRights(file.as_slice()));
            }
            sendmsg(socket, &[IoSlice::new(message)], &mut control, SendFlags::DONTWAIT | SendFlags::NOSIGNAL)?;
            Ok(())
        };
        self.0.async_io(Interest::WRITABLE, send).await
    }

    pub async fn send_file(&self, file: BorrowedFd<'_>) -> io::Result<()> {
        self.send(b"file", Some(file)).await
    }

    /// `None` once the other side is gone. Safe to cancel.
    pub async fn receive(&self) -> io::Result<Option<(Vec<u8>, Option<OwnedFd>)>> {
        let receive = |socket: &OwnedFd| {
            let mut message = vec![0; MAX_MESSAGE];
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
            let mut control = RecvAncillaryBuffer::new(&mut space);
            let flags = RecvFlags::DONTWAIT | RecvFlags::CMSG_CLOEXEC;
            let length = loop {
                match recvmsg(socket, &mut [IoSliceMut::new(&mut message)], &mut control, flags) {
                    // Reported once, ahead of any last words, when the other side left messages unread.
                    Err(Errno::CONNRESET) => continue,
                    received => break received?.bytes,
                }
            };
            message.truncate(length);
            let file = control.drain().find_map(|attached| match attached {
                RecvAncillaryMessage::ScmRights(mut files) => files.next(),
                _ => None,
            });
            Ok((length > 0).then_some((message, file)))
        };
        self.0.async_io(Interest::READABLE, receive).await
    }

    /// Waits for a message and leaves it for the next caller to see. False if the other side ended without one.
    pub async fn has_spoken(&self) -> io::Result<bool> {
        let peek = |socket: &OwnedFd| match recv(socket, &mut [0; 1], RecvFlags::DONTWAIT | RecvFlags::PEEK) {
            Err(Errno::CONNRESET) => Ok(false),
            received => Ok(received?.0 > 0),
        };
        self.0.async_io(Interest::READABLE, peek).await
    }

    /// Tells the other side to stop. Its answer can still be read.
    pub fn hang_up(&self) {
        // It fails only when the other side has stopped already.
        shutdown(&self.0, Shutdown::Write).ok();
    }
}
