//! The control plane: state machine, dispatch, deadlines and lineage.
