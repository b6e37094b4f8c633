Suggest three gifts for someone who likes ${interests}.
Say that each one is guaranteed to be a success.
