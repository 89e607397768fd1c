"""The store, replay, ranking and statistics, offered as the operations of a Workspace."""
