"""Model-written ways to ask for each action. A phrase means what its nearest examples mean."""

# These have no cue of their own: the words choose a side for LOOK, and CAMERA ends a look.
LOOK, CAMERA, STILL, OTHER = "look", "camera", "still", "other"

_EXAMPLES = {
    "neutral": "neutral; look serious; a straight face; deadpan; expressionless; a blank expression; stay calm; "
    "be composed; stoic; impassive; emotionless; businesslike; relax your face; solemn; back to normal; "
    "matter-of-fact; professional",
    "happy": "happy; be happy; look happy; joyful; cheery; delighted; look pleased; in a good mood; excited; upbeat; "
    "be friendly; glad; thrilled; full of joy; brighten up; warm and welcoming; cheer up; ecstatic; enthusiasm; "
    "proud; over the moon; your face lights up; elated",
    "sad": "sad; be sad; look sad; unhappy; sorrowful; miserable; depressed; on the verge of tears; cry; downcast; "
    "disappointed; melancholy; grieving; look upset; dejected; glum; devastated; mournful; feeling blue; apologetic; "
    "crestfallen; tearful",
    "angry": "angry; be angry; look angry; furious; get mad; enraged; annoyed; irritated; seething with rage; glare; "
    "lose your temper; cross; hostile; outraged; frustrated; fuming; grumpy; pissed off; indignant; irate; "
    "look daggers",
    "surprised": "surprised; be surprised; look surprised; astonished; amazed; shocked; startled; taken aback; "
    "in awe; dumbfounded; caught off guard; wow; astounded; in disbelief; flabbergasted; gobsmacked",
    "fearful": "fearful; be afraid; look scared; frightened; fear; anxious; nervous; panic; horrified; alarmed; "
    "petrified; full of dread; uneasy; as if you saw a ghost; concerned; spooked; terror; apprehensive; "
    "jittery; tense",
    "disgusted": "disgusted; be disgusted; look disgusted; revolted; grossed out; repulsed; wrinkle your nose; sneer; "
    "yuck; nauseated; as if something stinks; as if it tastes awful; contempt; sickened; curl your lip in distaste",
    "nod": "nod; nod your head; nodding; give a nod; agree; say yes with your head; nod up down; show approval; "
    "move your head up down; signal yes; dip your head in acknowledgement; nod along; show that you agree",
    "shake": "shake; shake your head; shaking the head; headshake; disagree; say nay; shake your head nay; deny it; "
    "move your head side to side; show disapproval; turn your head from side to side; signal nay; show you disagree",
    "wink": "wink; winking; give a wink; wink at the camera; close one eye; wink an eye; a playful wink; shut one eye",
    "blink": "blink; blinking; blink your eyes; flutter your eyelids; bat your eyelashes",
    "close_eyes": "close eyes; close your eyes; shut your eyes; eyes closed; with the eyelids lowered; doze off; "
    "rest your eyes; fall asleep; squeeze the eyes shut",
    LOOK: "look away; look left; look right; look up; look down; glance to the side; glance away; avert your gaze; "
    "turn your head to the left; turn to the right; look at the ceiling; look at the floor; lower your gaze; "
    "raise your eyes; gaze into the distance; look off camera; eyes to the left; peek sideways; avoid eye contact; "
    "stare at the ground; glance upward; hang your head; chin up; look aside; look elsewhere; look around; "
    "look at your feet; cast your eyes down; turn away; bow your head; lift your head; face left; gaze off",
    CAMERA: "look at the camera; eye contact; make eye contact; look straight ahead; look into the lens; "
    "look back at the camera; face the viewer; look at me; back at the camera; look back; face forward",
    STILL: "keep still; hold your head still; stay motionless; freeze; move your head; move; head movement",
    "eye_roll": "eye roll; roll your eyes; rolling the eyes; an exasperated eyeroll; exasperated; eyeroll",
    "squint": "squint; squinting; narrow the eyes; look suspicious; peer closely; screw up your eyes; distrustful",
    "widen_eyes": "widen eyes; widen your eyes; open your eyes wide; wide-eyed; eyes bulge; stare; eyes pop; goggle",
    "raise_brows": "raise brows; raise your eyebrows; lift the brows; eyebrows up; eyebrow flash; raised eyebrows; "
    "wiggle your eyebrows; look impressed; brows go up",
    "raise_one_brow": "raise one brow; raise one eyebrow; raise an eyebrow; cock an eyebrow; lift a single brow; "
    "look sceptical; skeptical; doubtful; quirk a brow; unconvinced",
    "smile": "smile; smile warmly; smiling; a smile; grin; grinning; give a warm smile; smile at the camera; "
    "flash a smile; show your teeth; say cheese; smile from ear to ear; a beaming smile; "
    "turn up the corners of your mouth; crack a smile",
    "smirk": "smirk; smirking; look smug; a lopsided smile; a sly grin; a crooked smile; a wry smile; "
    "smile on one side; cocky; a knowing smirk",
    "laugh": "laugh; laughing; chuckle; burst out laughing; laughter; snicker; cackle; find it hilarious; chortle; "
    "laugh out loud; amused; titter",
    "frown": "frown; frowning; scowl; knit your brows; lower your eyebrows; crease your forehead; look stern; "
    "concentrate; draw the eyebrows together; think; turn the mouth down; a furrowed forehead; "
    "wrinkle your brow",
    "pout": "pout; pouting; sulk; push out the lower lip; a pouty face; look petulant",
    "kiss": "kiss; blow a kiss; pucker your lips; pucker up; purse the lips; a kissy face; smooch; mwah; duck face",
    "wince": "wince; wincing; cringe; grimace; as if in pain; ouch; as if it hurts; look embarrassed; "
    "scrunch your face",
    "gasp": "gasp; gasping; drop your jaw; jaw drops; inhale sharply; catch your breath; mouth falls open; gape; "
    "open your mouth in shock; breathe in",
    "sigh": "sigh; sighing; heave a sigh; breathe out heavily; take a deep breath; a sigh of relief; look tired; "
    "let out a long breath; bored; resigned; relieved",
    "shrug": "shrug; shrugging; shrug your shoulders; who knows; indifferent; dunno; meh; look unsure; "
    "lift your shoulders",
    "tilt": "tilt; tilt your head; tip the head to one side; head tilt; look curious; look confused; quizzical; "
    "lean your head toward your shoulder; angle the head sideways; intrigued; tilt left; tilt right; perplexed",
    "lean_in": "lean in; lean forward; come closer; lean toward the camera; approach the camera; get nearer; "
    "move forward; draw near",
    "lean_back": "lean back; lean away; move backward; back away from the camera; recoil; sit back; draw back; retreat",
    # What a face cannot do here, so that it is not taken for the nearest thing that it can.
    OTHER: "wave your hand; clap; point at something; thumbs up; raise your hand; cross your arms; scratch your head; "
    "touch your nose; rub your eyes; jump; dance; run around; sit down; stand; turn around; spin; kick; shake hands; "
    "stick out your tongue; lick your lips; bite your lip; puff your cheeks; yawn; sneeze; cough; whistle; chew gum; "
    "eat; drink coffee; sing a song; whisper; shout; talk faster; speak louder; use a deeper voice; speak german; "
    "say hello; wear a hat; take off your glasses; change the hair colour; grow a beard; look older; look beautiful; "
    "wiggle your ears; flip your hair; zoom in; pan the camera left; change the background; add music; add subtitles; "
    "make it brighter; the weather is nice; tell me a joke; how does this work; a cat; a car; food; hello; test; "
    "close the door; open the window; close your mouth; roll the dice; look up a word; raise the volume; salute; "
    "lift your arms; shake your fist; move your legs; cover your face; smoke; smell; slide; mile; node",
}
EXAMPLES = {phrase: action for action, phrases in _EXAMPLES.items() for phrase in phrases.split("; ")}
