-- Each Apple event is slow, so properties are fetched a column at a time. The ids are fetched again at the
-- end: if the order changed meanwhile, one note's text would be paired with another's id.

on wakeapp(maxWait)
	with timeout of maxWait seconds
		tell application id "com.apple.Notes" to return count of accounts
	end timeout
end wakeapp

-- Rows of id, name and folder ids.
on listaccounts(maxWait)
	set foundRows to {}
	with timeout of maxWait seconds
		tell application id "com.apple.Notes"
			repeat with theAccount in (get every account)
				set accountId to id of theAccount
				set accountName to name of theAccount
				set folderIds to id of every folder of theAccount
				set end of foundRows to {accountId, accountName, folderIds}
			end repeat
		end tell
	end timeout
	return foundRows
end listaccounts

-- Rows of id, name and the parent's id. A deleted folder can linger without a container, and is left out.
on listfolders(maxWait, folderIds)
	set foundRows to {}
	with timeout of maxWait seconds
		repeat with folderIndex from 1 to count of folderIds
			set folderId to item folderIndex of folderIds
			try
				tell application id "com.apple.Notes"
					set folderName to name of folder id folderId
					set theHolder to container of folder id folderId
					set holderId to id of theHolder
				end tell
				set end of foundRows to {folderId, folderName, holderId}
			on error number errorNumber
				if errorNumber is not -1728 then error number errorNumber
			end try
		end repeat
	end timeout
	return foundRows
end listfolders

on listnotes(maxWait, folderId)
	with timeout of maxWait seconds
		tell application id "com.apple.Notes"
			set noteIds to id of every note of folder id folderId
			if noteIds is {} then return {{}, {}, {}, {}}
			set noteNames to name of every note of folder id folderId
			set noteDates to modification date of every note of folder id folderId
			set noteLocks to password protected of every note of folder id folderId
			set laterIds to id of every note of folder id folderId
		end tell
	end timeout
	if laterIds is not noteIds then error number 9001
	return {noteIds, noteNames, noteDates, noteLocks}
end listnotes

on listtexts(maxWait, folderId)
	with timeout of maxWait seconds
		tell application id "com.apple.Notes"
			set noteIds to id of every note of folder id folderId
			set noteTexts to plaintext of every note of folder id folderId
			set laterIds to id of every note of folder id folderId
		end tell
	end timeout
	if laterIds is not noteIds then error number 9001
	return {noteIds, noteTexts}
end listtexts

on describenote(maxWait, noteId)
	with timeout of maxWait seconds
		tell application id "com.apple.Notes"
			set theNote to note id noteId
			set theHolder to container of theNote
			set holderId to id of theHolder
			set noteName to name of theNote
			set noteDate to modification date of theNote
			set isLocked to password protected of theNote
		end tell
	end timeout
	return {holderId, noteName, noteDate, isLocked}
end describenote

on readtext(maxWait, noteId)
	with timeout of maxWait seconds
		tell application id "com.apple.Notes" to return plaintext of note id noteId
	end timeout
end readtext

-- The HTML and the number of attachments.
on readhtml(maxWait, noteId)
	with timeout of maxWait seconds
		tell application id "com.apple.Notes"
			set theHtml to body of note id noteId
			set attachmentCount to count of attachments of note id noteId
		end tell
	end timeout
	return {theHtml, attachmentCount}
end readhtml

-- The first line becomes the title; setting the name too would repeat it.
on createnote(maxWait, folderId, theHtml)
	with timeout of maxWait seconds
		tell application id "com.apple.Notes"
			set theNote to make new note at folder id folderId with properties {body:theHtml}
			return id of theNote
		end tell
	end timeout
end createnote

-- Notes has no append, only a rewrite, which goes ahead only if the note is still the one that was examined.
on appendnote(maxWait, noteId, examinedHtml, addedHtml)
	with timeout of maxWait seconds
		tell application id "com.apple.Notes" to set currentHtml to body of note id noteId
		considering case
			if currentHtml is not examinedHtml then error number 9001
		end considering
		set longerHtml to currentHtml & addedHtml
		tell application id "com.apple.Notes" to set body of note id noteId to longerHtml
	end timeout
	return true
end appendnote
