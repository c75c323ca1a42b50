package io.penstock.systemtest.contract;

/** What every {@code ShareConsumer} must do, on every broker and transport. */
interface ShareContract
    extends ShareEssentialsContract,
        ShareAcknowledgementContract,
        ShareLockContract,
        ShareLogContract,
        ShareMembershipContract,
        ShareAdminContract {}
